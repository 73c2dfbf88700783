import type { ReactNode } from 'react';
import { Section } from '@/components/ui/section';
import type { Project } from '@/lib/protocol/projects';
import { RepositoryRules } from './repository-rules';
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
