// What every format does to a request before it spells it: the parts of a profile that are not about the wire.
import { createHash } from 'node:crypto';
import type { ToolSpec } from '@/lib/protocol/content';
import type { ModelProfile } from '@/lib/protocol/models';

/** Stands between tool results and a person's words, where only the model may follow a result. */
export const BRIDGE = 'I have the results.';

/** Stands in for thinking that an endpoint demands of a call which another model made. */
export const NO_THINKING = '(not recorded)';

const CALL_IDS = { any: /^.{1,40}$/, short: /^[a-z\d]{9}$/i };

/** A call keeps its id in the history, whoever made it, and has the same stand-in in every request. */
export function callIdFor(id: string, { callIds }: ModelProfile): string {
  if (CALL_IDS[callIds].test(id)) return id;
  return createHash('sha256').update(id).digest('base64').replace(/\W/g, '').slice(0, 9);
}

/** A model can call what no tool could be named, and most APIs refuse a whole history for one such call. */
export function callNameFor(name: string): string {
  return name.replace(/[^\w-]/g, '_').slice(0, 64);
}

/** Applies a replacer of `JSON.stringify`, once to each list. */
function rewriting(replacer: (key: string, value: unknown) => unknown): (tools: ToolSpec[]) => ToolSpec[] {
  const lists = new WeakMap<ToolSpec[], ToolSpec[]>();
  return (tools) => {
    const list: ToolSpec[] = lists.get(tools) ?? JSON.parse(JSON.stringify(tools, replacer));
    lists.set(tools, list);
    return list;
  };
}

/** Grammars are made from these, and some cannot be. The tool still checks its input. */
const CONSTRAINTS =
  /^(pattern|format|(min|max)(Length|Items|imum)|exclusiveM(in|ax)imum|multipleOf|uniqueItems)$/;
// A parameter of such a name holds a schema, and so an object.
const plain = rewriting((key, value) =>
  CONSTRAINTS.test(key) && typeof value !== 'object' ? undefined : value,
);

export function toolsFor(tools: ToolSpec[], { schemas }: ModelProfile): ToolSpec[] {
  return schemas === 'full' ? tools : plain(tools);
}

/** OpenAI and Gemini refuse a whole request for one array that does not say what it holds. */
export const withItems = rewriting((_key, value) => {
  const isArray =
    typeof value === 'object' && value !== null && 'type' in value && [value.type].flat().includes('array');
  return isArray && !('items' in value) ? { ...value, items: {} } : value;
});
