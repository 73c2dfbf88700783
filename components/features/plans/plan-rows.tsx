import { ClipboardList, Shield } from 'lucide-react';
import type { ReactNode } from 'react';
import { z } from 'zod';
import { Markdown } from '@/components/content/markdown';
import { Remark, textField } from '@/components/features/chat';
import type { Description, ToolDisplay } from '@/components/platform/feature';
import { Link } from '@/components/platform/link';
import { stanceLabel } from '@/components/platform/modes';
import { useLiveSession } from '@/components/platform/session/session';
import { keyboardScrollable } from '@/components/ui/keyboard-scrollable';
import type { StanceItem, ToolItem } from '@/lib/transcript/items';
import { PlanPaths } from './plan-paths';

export function StanceRow({ item }: { item: StanceItem }): ReactNode {
  return (
    <Remark icon={Shield}>
      <p>
        Mode changed to <span className="text-ink">{stanceLabel(item.stance)}</span>
        {item.person && ` by ${item.person.name}`}
      </p>
    </Remark>
  );
}

export const PLAN_TOOLS: Record<string, ToolDisplay> = {
  ExitPlanMode: {
    icon: ClipboardList,
    verbs: ['Propose a plan', 'Proposing a plan', 'Proposed a plan'],
    describe: describePlan,
    body: ({ input, approval }) => approval && <ProposedPlan input={input} />,
    opens: ({ approval }) => approval !== undefined,
  },
};

function describePlan({ input, approval }: ToolItem): Description {
  const [title = ''] = textField(input, 'plan').trim().split('\n', 1);
  const outcome = approval?.answered?.answer.decision;
  const note = outcome && (outcome === 'allow' ? 'approved' : 'not approved');
  return { subject: title.replace(/^#+\s*/, ''), prose: true, note };
}

const withPaths = z.object({ paths: z.array(z.string()) });

/** The plan as the agent proposed it. Reviewers' edits are on the plan's page. */
function ProposedPlan({ input }: Pick<ToolItem, 'input'>): ReactNode {
  const proposed = withPaths.safeParse(input).data;
  const sessionId = useLiveSession((view) => view.state?.id);
  return (
    <>
      <div ref={keyboardScrollable} className="max-h-96 overflow-y-auto px-3 py-2">
        <Markdown text={textField(input, 'plan')} />
      </div>
      {proposed && <PlanPaths paths={proposed.paths} className="border-t px-3 py-2" />}
      {sessionId && (
        <Link
          href={`/sessions/${sessionId}/plan`}
          className="block px-3 py-1 text-xs text-accent -outline-offset-2 hover:bg-hover"
        >
          Open the plan’s page
        </Link>
      )}
    </>
  );
}
