import { clsx } from 'clsx';
import { ListChecks, ShieldAlert } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useSessionRights } from '@/components/platform/session/session-rights';
import { Button } from '@/components/ui/button';
import { Dialog } from '@/components/ui/dialog';
import { Section } from '@/components/ui/section';
import type { Project } from '@/lib/protocol/projects';
import { RepositoryRules, useRepositoryConcern } from './repository-rules';
import { RuleEditor } from './rule-editor';

const ORDER = 'Deny beats ask, and ask beats allow, whichever layer a rule is in.';

export function OrganisationRules(): ReactNode {
  return (
    <Section title="Organisation rules" description={`For every session. ${ORDER}`}>
      <RuleEditor owner={{ layer: 'organisation' }} />
    </Section>
  );
}

export function ProjectRules({ project: { id, role } }: { project: Project }): ReactNode {
  const maintains = role === 'maintainer';
  return (
    <>
      <Section
        title="Project rules"
        description={maintains ? ORDER : `${ORDER} Maintainers can change them.`}
      >
        <RuleEditor owner={{ layer: 'project', id }} readOnly={!maintains} />
      </Section>
      <RepositoryRules projectId={id} maintains={maintains} />
    </>
  );
}

/** A button for the session's header, which also says when the repository's settings need attention. */
export function SessionRules({ sessionId, projectId }: { sessionId: string; projectId: string }): ReactNode {
  const [open, setOpen] = useState(false);
  const rights = useSessionRights();
  const concern = useRepositoryConcern(projectId);
  return (
    <>
      <Button
        variant="ghost"
        aria-label={concern ? `Rules: ${concern.label}` : 'Rules'}
        onClick={() => setOpen(true)}
      >
        {concern ? (
          <ShieldAlert aria-hidden size={16} className="text-warning" />
        ) : (
          <ListChecks aria-hidden size={16} />
        )}
        <span className={clsx('max-md:hidden', concern && 'text-warning')}>{concern?.label ?? 'Rules'}</span>
      </Button>
      {open && (
        <Dialog
          title="Rules"
          description="The organisation’s and the project’s rules apply too."
          onClose={() => setOpen(false)}
        >
          <div className="flex flex-col gap-6">
            <RepositoryRules projectId={projectId} maintains={rights?.maintain ?? false} />
            <Section title="This session" description="What is allowed for the session is kept here.">
              <RuleEditor owner={{ layer: 'session', id: sessionId }} readOnly={!rights?.drive} />
            </Section>
          </div>
        </Dialog>
      )}
    </>
  );
}
