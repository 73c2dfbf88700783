// Finds a tool call that a model wrote into its text. It is never run: the text may quote a file or a web page.
import type { ToolSpec } from '@/lib/protocol/content';
import { sameTool } from '@/server/tools/names';

/** How chat templates open a call, when their server has not turned it into one. */
const TEMPLATES = new RegExp(
  [
    String.raw`<(?:tool_?calls?|tool_use|tool_code|function_calls?|tools)>\s*(?:[{[<]|\w+\s*[(<{\n])`,
    String.raw`<function[= ](?:name=)?["']?[\w.-]+["']?[>{(]`,
    String.raw`<invoke name=`,
    String.raw`\[TOOL_(?:CALLS|REQUEST)\]\s*(?:[{[]|\w+[{[])`,
    String.raw`<[|｜](?:python_tag|tool[_▁]calls?\w*|tool▁calls?▁begin)[|｜]>`,
    String.raw`\bto=functions\.`,
    '```tool_(?:code|call)',
  ].join('|'),
  'g',
);
const JSON_NAME = /["'](?:name|tool|tool_name|function|action)["']\s*:\s*["']([\w.-]+)["']/g;
/** A list holds a program's arguments, as in a launch configuration, and is no tool's input. */
const JSON_INPUT = /["'](?:arguments|args|parameters|params|input|tool_input|action_input)["']\s*:(?!\s*\[)/;
/** `Read(file_path="a")` or `Read {"file_path": "a"}`, at the start of a line. */
const FUNCTION = /^[ \t[]*(?:Call: )?(\w+) ?[({][\s{]*["']?([\w-]+)["']?\s*[=:]/gm;

const SHOWING =
  /\b(?:examples?|e\.g\.|looks? like|like (?:this|so)|such as|format|syntax|contains?|holds?|would)\b/i;
const ANNOUNCING = /\b(?:I(?:['’]ll| will| need to| am going to|['’]m going to)|let(?: me|['’]s))\b/i;
/** After a call, it shows that the model takes the call for made. */
const REPORTING =
  /\bI(?: have|['’]ve)? (?:ran|run|edited|called)\b|\bthe (?:output|result)s?\b[^.\n]{0,40}:|\b(?:tests|they)(?: all| now)? pass/i;
const ASKED_ABOUT_CALLS = /(?:tool|function)[ _-]?calls?\b|<function|"name"\s*:/i;
const CALL_END = /(?:[>}\])]|```)$/;
/** How far from a call its other parts and the words that lead up to it are looked for. */
const REACH = 200;

/** Whether the text tries to call a tool, as opposed to showing how that is done. `request` is what a person asked. */
export function holdsWrittenCall(text: string, tools: ToolSpec[], request: string): boolean {
  if (tools.length === 0) return false;
  const starts = callStarts(text, tools);
  if (starts.length === 0) return false;
  const start = Math.min(...starts);
  const before = text.slice(0, start);
  const fenced = before.split('```').length % 2 === 0;
  const words = (fenced ? before.slice(0, before.lastIndexOf('```')) : before).trim().slice(-REACH);
  const endsWithCall = CALL_END.test(text.trimEnd());
  if (words === '') return endsWithCall || !ASKED_ABOUT_CALLS.test(request);
  const quoted = !fenced && /[`"]$/.test(before);
  if (quoted || SHOWING.test(words)) return false;
  const meant = endsWithCall || REPORTING.test(text.slice(start, start + 3 * REACH));
  return ANNOUNCING.test(words) || (meant && !ASKED_ABOUT_CALLS.test(request));
}

/** Of the first match of each form. */
function callStarts(text: string, tools: ToolSpec[]): number[] {
  const names = tools.map(({ name }) => name);
  const template = text.search(TEMPLATES);
  const json = [...text.matchAll(JSON_NAME)].find(({ index, 1: name = '' }) => {
    const around = text.slice(Math.max(0, index - REACH), index + REACH);
    // A schema beside the name makes it a tool's definition.
    return sameTool(name, names) && JSON_INPUT.test(around) && !around.includes('"properties"');
  });
  const call = [...text.matchAll(FUNCTION)].find(({ 1: name, 2: field = '' }) =>
    tools.some((tool) => tool.name === name && Object.hasOwn(tool.input_schema.properties ?? {}, field)),
  );
  const object = json ? objectStart(text, json.index) : -1;
  return [template, object, call?.index ?? -1].filter((index) => index >= 0);
}

/** Where the JSON around `index` opens: at the last line that starts with a bracket, or else at the nearest brace. */
function objectStart(text: string, index: number): number {
  const from = Math.max(0, index - REACH);
  const opening = [...text.slice(from, index).matchAll(/^[{[]/gm)].at(-1);
  return opening ? from + opening.index : text.lastIndexOf('{', index);
}
