// What a hook's word on a call adds to the rules and the mode. Pure, like the evaluator.
import { isReadOnly, type JudgedCall, type SessionPolicy } from '@/lib/protocol/permissions';
import { inputField } from './call-touches';
import type { JudgedNeed, Judgement } from './judge';
import { isProtected } from './protected-paths';
import { type Verdict, verdictOf } from './verdict';

export interface Opinion {
  outcome: 'allow' | 'ask' | 'deny';
  /** Names the hook that gave it. */
  hook: string;
  reason?: string;
  /** Set if it asks only because it failed. It completes "The hook ...". */
  failure?: string;
}

/** The verdict on a call, and the opinion if that had a part in it. */
export function weigh(
  judgement: Judgement,
  policy: SessionPolicy,
  opinion?: Opinion,
): { verdict: Verdict; heeded?: Opinion } {
  const verdict = verdictOf(judgement, policy);
  if (!opinion) return { verdict };
  // What the call would meet in the mode that asks least inside the sandbox: rules, the scope, and leaving it.
  const lenient = verdictOf(judgement, {
    ...policy,
    mode: 'sandbox',
    readOnly: isReadOnly(policy),
  });
  if (lenient.outcome === 'deny') return { verdict };

  switch (opinion.outcome) {
    case 'deny':
      return { verdict: { outcome: 'deny', parts: [] }, heeded: opinion };
    case 'allow': {
      // An agent can edit a hook's script, so a hook lets through nothing that reaches beyond the sandbox.
      const spared =
        verdict.outcome !== 'allow' && lenient.outcome === 'allow' && !verdict.parts.some(editsProtected);
      return spared ? { verdict: { outcome: 'allow' }, heeded: opinion } : { verdict };
    }
    case 'ask': {
      const { mode } = policy;
      const { hook, failure } = opinion;
      // A hook that failed might have denied the call, and that holds in every mode.
      if ((mode === 'bypassPermissions' && !failure) || verdict.outcome === 'deny') return { verdict };
      if (mode === 'dontAsk' || mode === 'bypassPermissions') {
        const cause = failure
          ? `the hook \`${hook}\` that guards it ${failure}`
          : 'a hook wants approval for it';
        const reason = `${cause}, and the ${mode} mode asks nobody`;
        return { verdict: { outcome: 'deny', parts: [], reason }, heeded: opinion };
      }
      return {
        verdict: verdict.outcome === 'ask' ? verdict : { outcome: 'ask', parts: [] },
        heeded: opinion,
      };
    }
  }
}

/** What a card says that a hook asks about. */
export function wholeCall(call: JudgedCall, { parts }: Judgement): string {
  return inputField(call, 'command')?.trim() ?? parts[0]?.need.text ?? call.tool;
}

function editsProtected({ need }: JudgedNeed): boolean {
  return need.kind === 'edit' && need.paths.some(isProtected);
}
