// Finds how a feature shows a tool, and fills in what it leaves out.
import { Wrench } from 'lucide-react';
import type { ReactNode } from 'react';
import { z } from 'zod';
import { Output } from '@/components/content/output-view';
import { type CallSummary, type ToolDisplay, useFeatures } from '@/components/platform/feature';
import { ExactText } from '@/components/ui/exact-text';
import { keyboardScrollable } from '@/components/ui/keyboard-scrollable';
import { textOf } from '@/lib/protocol/content';
import { type Todo, todo } from '@/lib/protocol/todos';
import type { ToolDetails } from '@/lib/protocol/tool-details';
import type { ToolItem } from '@/lib/transcript/items';

export function useToolDisplay(name: string): ToolDisplay {
  const displays = useFeatures().map(({ tools = {} }) =>
    typeof tools === 'function' ? tools(name) : Object.hasOwn(tools, name) && tools[name],
  );
  return displays.find(Boolean) || plainDisplay(name);
}

/** For a tool of which nothing is known: a label, and its first input. */
export function plainDisplay(label: string): ToolDisplay {
  return {
    icon: Wrench,
    verbs: [label, label, label],
    describe: ({ input }) => ({ subject: firstLine(fieldsOf(input)[0]?.[1] ?? '') }),
  };
}

export function summarise(display: ToolDisplay, call: ToolItem): CallSummary {
  const [plain, running, done] = display.verbs;
  const { result } = call;
  // A command that exits with an error did run; any other failed call did not do what its verb says.
  const happened =
    result && (!result.isError || result.details?.kind === 'command' || result.details?.kind === 'cell');
  const verb = happened ? done : isBusy(call) ? running : plain;
  return { icon: display.icon, verb, ...display.describe(call) };
}

/** Being written by the model, or running. */
export function isBusy({ callId, startedAt, result }: ToolItem): boolean {
  return callId === undefined || (startedAt !== undefined && !result);
}

/** What a call opens to. `output` is what it has printed so far. */
export function CallBody({ call, output }: { call: ToolItem; output: string | undefined }): ReactNode {
  const { name, input, result } = call;
  const text = result ? textOf(result.content).trimEnd() : (output ?? '');
  return (
    useToolDisplay(name).body?.(call, text) || (
      <>
        {result?.details?.kind !== 'image' && <Fields input={input} />}
        {text && <Output text={text} />}
        <Images call={call} />
      </>
    )
  );
}

export function Fields({ input }: { input: unknown }): ReactNode {
  const fields = fieldsOf(input);
  if (fields.length === 0) return null;
  return (
    <dl
      ref={keyboardScrollable}
      className="grid max-h-40 grid-cols-[fit-content(40%)_1fr] gap-x-3 overflow-y-auto px-2.5 py-1.5 text-xs/5 wrap-anywhere"
    >
      {fields.map(([name, value], index) => (
        <div key={index} className="contents">
          <dt className="relative text-muted">
            <span className={name === fields[index - 1]?.[0] ? 'sr-only' : undefined}>{name}</span>
          </dt>
          <dd className="font-mono whitespace-pre-wrap">
            <ExactText text={value} />
          </dd>
        </div>
      ))}
    </dl>
  );
}

export function Images({ call }: { call: ToolItem }): ReactNode {
  const images = call.result?.content.filter((block) => block.type === 'image') ?? [];
  return images.map(({ source }, index) => (
    <div key={index} className="p-2">
      <img
        alt={`What ${call.name} showed the model`}
        src={`data:${source.media_type};base64,${source.data}`}
        className="max-h-80 max-w-full rounded-sm object-contain"
      />
    </div>
  ));
}

// A call's input is whatever the model wrote, and the chat must show a malformed one too.

function entriesOf(input: unknown): [string, unknown][] {
  return typeof input === 'object' && input !== null ? Object.entries(input) : [];
}

export function textField(input: unknown, name: string): string {
  const value = entriesOf(input).find(([key]) => key === name)?.[1];
  return typeof value === 'string' ? value : '';
}

export function firstLine(text: string): string {
  const [first = '', ...rest] = text.trim().split('\n', 2);
  return first.slice(0, 300) + (rest.length > 0 ? ' …' : '');
}

const todoInput = z.object({ todos: z.array(todo) });

export function todosOf(input: unknown): Todo[] {
  return todoInput.safeParse(input).data?.todos ?? [];
}

/** Every value in the input, under a name such as `edits[0].old_string`. A list's plain values share its name. */
export function fieldsOf(input: unknown, path = ''): [name: string, value: string][] {
  const isList = Array.isArray(input);
  const plain = isList && input.every((item) => entriesOf(item).length === 0);
  return entriesOf(input).flatMap(([key, value]): [string, string][] => {
    const name = plain ? path : isList ? `${path}[${key}]` : path ? `${path}.${key}` : key;
    if (entriesOf(value).length > 0) return fieldsOf(value, name);
    return [[name, typeof value === 'string' ? value : JSON.stringify(value)]];
  });
}

/** What a call that succeeded tells of itself. */
export function successOf({ result }: ToolItem): ToolDetails | undefined {
  return result?.isError ? undefined : result?.details;
}
