// Reads `hooks` and `env` from settings files. It never throws: what it cannot use becomes a warning.
import { z } from 'zod';
import { messageOf } from '@/lib/protocol/errors';
import { type HookEvent, hookEvent } from '@/lib/protocol/hooks';
import { compileRule } from '@/server/permissions/rules/compile';
import type { AgentFile } from '@/server/session/agent-files/file-source';
import { parseJsonc } from '@/server/session/agent-files/jsonc';
import { checked, Problem } from '@/server/session/agent-files/problem';
import { compileMatcher, type Hook, TOOL_EVENTS } from './hook';

const TIMEOUT_SECONDS = { usual: 600, prompt: 30, longest: 86_400 };
const MAX_HOOKS = 100;
/** Linux starts no program with a longer argument or variable. */
const MAX_ARGUMENT_BYTES = 128 * 1024 - 1;

export interface HookSettings {
  hooks: Hook[];
  env: Record<string, string>;
  warnings: string[];
}

type Warn = (problem: string) => void;

const object = z.record(z.string(), z.unknown());
const argument = z
  .string()
  .refine((text) => !text.includes('\0'), 'It holds a NUL character')
  .refine((text) => Buffer.byteLength(text) < MAX_ARGUMENT_BYTES, 'It is too long');
const scalar = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const group = z.object({ matcher: z.string().nullish(), hooks: z.array(z.unknown()) });
const kindOfHandler = z.object({ type: z.string().default('command'), shell: z.string().default('bash') });
const commandHandler = z.object({
  command: argument.regex(/\S/, 'It is empty'),
  args: z.array(argument).optional(),
  if: z.string().optional(),
  timeout: z.coerce.number().positive().optional(),
  statusMessage: z.string().optional(),
  async: z.boolean().optional(),
  asyncRewake: z.boolean().optional(),
});

/** Hooks add up over the files, and a later file's variable wins. */
export function readHookSettings(files: Pick<AgentFile, 'path' | 'text'>[]): HookSettings {
  const settings: HookSettings = { hooks: [], env: {}, warnings: [] };
  let disabled = false;
  for (const { path, text } of files) {
    const warn: Warn = (problem) => settings.warnings.push(`${path}: ${problem}`);
    const root = attempt(
      () => checked(object, parseJsonc(text)),
      (problem) => {
        if (/"(hooks|env)"/.test(text))
          warn(`The file is damaged, so its hooks and variables are not used. ${problem}`);
      },
    );
    if (!root) continue;
    if (typeof root.disableAllHooks === 'boolean') disabled = root.disableAllHooks;
    settings.hooks.push(...hooksIn(root.hooks, path, warn));
    Object.assign(settings.env, variablesIn(root.env, warn));
    if (settings.hooks.splice(MAX_HOOKS).length > 0) warn(`Only the first ${MAX_HOOKS} hooks are run.`);
  }
  return disabled ? { ...settings, hooks: [] } : settings;
}

function attempt<Value>(read: () => Value, warn: Warn): Value | undefined {
  try {
    return read();
  } catch (error) {
    warn(messageOf(error));
    return undefined;
  }
}

function entriesOf(value: unknown, key: string, warn: Warn): [string, unknown][] {
  const { data } = object.safeParse(value ?? {});
  if (!data) warn(`"${key}" is ignored: it should be an object, in curly brackets.`);
  return Object.entries(data ?? {});
}

function hooksIn(value: unknown, source: string, warn: Warn): Hook[] {
  const hooks: Hook[] = [];
  const unsupported = new Set<string>();
  for (const [name, listed] of entriesOf(value, 'hooks', warn)) {
    const groups = [listed ?? []].flat();
    const event = hookEvent.safeParse(name).data;
    if (!event) {
      if (groups.length > 0) unsupported.add(`${name} hooks`);
      continue;
    }
    const leaveOut: Warn = (problem) => warn(`A ${event} hook is left out. ${problem}`);
    for (const entry of groups) {
      const data = attempt(() => checked(group, entry), leaveOut);
      for (const handler of data?.hooks ?? []) {
        attempt(() => {
          const { type, shell } = checked(kindOfHandler, handler);
          if (type !== 'command') unsupported.add(`hooks of type "${type}"`);
          else if (shell !== 'bash') unsupported.add(`hooks for the shell "${shell}"`);
          else hooks.push({ ...commandHook(event, data?.matcher ?? '', handler), source });
        }, leaveOut);
      }
    }
  }
  if (unsupported.size > 0) warn(`These are not run by Berth: ${[...unsupported].join(', ')}.`);
  return hooks;
}

/** Tools that write settings put null for "not set", which must not cost a repository its guard. */
function withoutNulls(handler: unknown): unknown {
  return Object.fromEntries(Object.entries(object.parse(handler)).filter(([, value]) => value !== null));
}

/** Throws what is wrong with it. */
function commandHook(event: HookEvent, matcher: string, handler: unknown): Omit<Hook, 'source'> {
  const {
    command,
    args,
    if: condition,
    timeout,
    statusMessage,
    ...manner
  } = checked(commandHandler, withoutNulls(handler));
  try {
    compileMatcher(matcher);
  } catch {
    throw new Problem(
      '"matcher": It must be a list of names or a regular expression, such as Edit|Write or mcp__.*.',
    );
  }
  if (condition !== undefined) {
    if (!TOOL_EVENTS.includes(event)) throw new Problem('"if" tests a tool call, and this event has none.');
    compileRule(condition, 'ask', 'repository');
  }
  const usual = event === 'UserPromptSubmit' ? TIMEOUT_SECONDS.prompt : TIMEOUT_SECONDS.usual;
  return {
    event,
    matcher,
    condition,
    command,
    args,
    timeoutSeconds: Math.min(timeout ?? usual, TIMEOUT_SECONDS.longest),
    background: Boolean(manner.async || manner.asyncRewake),
    status: statusMessage,
  };
}

function variablesIn(value: unknown, warn: Warn): Record<string, string> {
  const variables = entriesOf(value, 'env', warn).flatMap(([name, given]) => {
    const { data: text } = scalar.safeParse(given);
    const flaw = flawOfVariable(name, text);
    if (flaw) warn(`The variable ${JSON.stringify(name)} is left out: ${flaw}.`);
    return flaw ? [] : [[name, text]];
  });
  return Object.fromEntries(variables);
}

function flawOfVariable(name: string, value: string | undefined): string | undefined {
  if (!/^[A-Za-z_][\w.-]*$/.test(name)) return 'that is not a name';
  if (value === undefined) return 'its value should be a string';
  // No program would be found any more, not even the shell.
  if (name === 'PATH' && value.includes('$'))
    return 'values are not expanded. Extend PATH from a SessionStart hook, through CLAUDE_ENV_FILE';
  return argument.safeParse(`${name}=${value}`).error?.issues[0]?.message.replace(/^It/, 'it');
}
