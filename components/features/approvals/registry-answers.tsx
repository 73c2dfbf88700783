import type { ReactNode } from 'react';
import { Button } from '@/components/ui/button';
import { type Ecosystem, registryRules } from '@/lib/rules/ecosystems';
import type { Answering } from './answer';

type Props = { ecosystem: Ecosystem; maintainer: boolean; answering: Answering };

/** An install goes to several hosts in turn, so one press allows them all. */
export function RegistryAnswers({ ecosystem, maintainer, answering }: Props): ReactNode {
  const allow = (scope: 'session' | 'project') => () =>
    answering.mutate({ decision: 'allow', scope, rules: registryRules(ecosystem) });
  return (
    <fieldset
      aria-label={`${ecosystem.name} registries`}
      className="mt-2.5 min-w-0 space-y-1.5 border-t pt-2.5"
    >
      <p className="text-xs text-muted">
        Or allow all {ecosystem.name} registries: {ecosystem.hosts.join(', ')}
      </p>
      <div className="flex flex-wrap gap-1.5">
        <Button size="sm" onClick={allow('session')}>
          In this session
        </Button>
        {maintainer && (
          <Button size="sm" onClick={allow('project')}>
            In the whole project
          </Button>
        )}
      </div>
    </fieldset>
  );
}
