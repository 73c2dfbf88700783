// Where a person is in a plan, and what they are writing there. The browser keeps that until it is sent or discarded.
import { useState } from 'react';
import { z, type ZodType } from 'zod';
import { useUser } from '@/components/platform/account';
import { workspaceStorage } from '@/components/platform/browser-storage';
import { lineRange, type PlanState } from '@/lib/protocol/plans';

const reading = z.object({
  version: z.number(),
  view: z.enum(['plan', 'source', 'changes']),
  /** The version that `changes` compares with, if not the one before. */
  since: z.number().optional(),
  /** An edit of the whole text, or a comment on these lines. */
  writing: z.union([z.literal('edit'), lineRange]).optional(),
  /** What has been typed for it. */
  draft: z.string().optional(),
});
export type Reading = z.infer<typeof reading>;

type State<Value> = [Value, (value: Value) => void];

export function useReading(plan: PlanState): State<Reading> {
  const known = reading.refine(({ version }) => version <= plan.version);
  const newest: Reading = { version: plan.version, view: 'plan' };
  return useKept(plan, 'plan-draft', known, newest, ({ draft }) => draft !== undefined);
}

/** What goes with the person's decision. */
export function useNote(plan: PlanState): State<string> {
  return useKept(plan, 'plan-note', z.string(), '', (note) => note !== '');
}

function useKept<Value>(
  { session }: PlanState,
  key: string,
  schema: ZodType<Value>,
  initial: Value,
  isTyped: (value: Value) => boolean,
): State<Value> {
  const userId = useUser().id;
  // Each of these counts as a window of its own, so one must last through the renders.
  const [{ drafts }] = useState(() => workspaceStorage(userId, session.id));
  const [value, setValue] = useState(() => drafts.read(key, schema) ?? initial);
  const change = (next: Value): void => {
    // A window in which nothing is typed leaves another window's draft alone.
    if (isTyped(next)) drafts.write(key, next);
    else if (isTyped(value)) drafts.write(key, undefined);
    setValue(next);
  };
  return [value, change];
}
