import { Pencil } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button } from '@/components/ui/button';
import { Field, Select } from '@/components/ui/field';
import { Loaded } from '@/components/ui/loaded';
import { Segmented } from '@/components/ui/segmented';
import type { PlanState } from '@/lib/protocol/plans';
import { PlanEditor } from './plan-editor';
import { PlanLines } from './plan-lines';
import type { Reading } from './reading';
import { useVersionText } from './use-plan';
import { VersionDiff } from './version-diff';

const VIEWS = [
  { value: 'plan', label: 'Plan' },
  { value: 'source', label: 'Source' },
  { value: 'changes', label: 'Changes' },
] as const;

type Props = { plan: PlanState; reading: Reading; onReading: (reading: Reading) => void };

export function PlanDocument({ plan, reading, onReading }: Props): ReactNode {
  const { version, view, since = version - 1, writing, draft } = reading;
  const query = useVersionText(plan, version);
  const versions = plan.versions.toReversed().map((made) => ({
    value: String(made.version),
    label: `Version ${made.version} · ${made.editor?.name ?? 'Agent'}`,
  }));

  const onDraft = (typed: string): void => onReading({ ...reading, draft: typed });

  const body = (text: string): ReactNode => {
    if (writing === 'edit') {
      const close = (saved = version): void => onReading({ version: saved, view });
      return <PlanEditor plan={plan} text={text} draft={draft ?? text} onDraft={onDraft} onClose={close} />;
    }
    if (view === 'changes')
      return (
        <VersionDiff
          plan={plan}
          version={version}
          text={text}
          since={since}
          onSince={(chosen) => onReading({ version, view, since: chosen })}
        />
      );
    return (
      <PlanLines
        plan={plan}
        version={version}
        text={text}
        source={view === 'source'}
        selected={writing}
        onSelect={(lines) => onReading({ version, view, writing: lines, draft: lines && draft })}
        draft={draft ?? ''}
        onDraft={onDraft}
      />
    );
  };

  return (
    <section aria-label="Plan" className="rounded-lg border">
      <fieldset
        disabled={Boolean(writing)}
        className="flex min-w-0 flex-wrap items-center gap-2 rounded-t-lg border-b bg-panel p-2"
      >
        <div className="w-48 [&_label]:sr-only">
          <Field label="Version">
            <Select
              options={versions}
              value={String(version)}
              onValue={(chosen) => onReading({ version: Number(chosen), view })}
            />
          </Field>
        </div>
        <Segmented
          label="View"
          options={VIEWS}
          value={view}
          onValue={(chosen) => onReading({ version, view: chosen })}
        />
        {plan.status === 'pending' && version === plan.version && (
          <Button
            icon={Pencil}
            className="ml-auto"
            onClick={() => onReading({ version, view, writing: 'edit' })}
          >
            Edit
          </Button>
        )}
      </fieldset>
      <Loaded query={query} what="version">
        {body}
      </Loaded>
    </section>
  );
}
