import { z } from 'zod';
import { type Todo, todo } from '@/lib/protocol/todos';
import type { ToolDetails } from '@/lib/protocol/tool-details';
import type { ToolItem } from '@/lib/transcript/items';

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
