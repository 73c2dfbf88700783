import { structuredPatch } from 'diff';
import { Pencil } from 'lucide-react';
import { type ReactNode, useId, useMemo } from 'react';
import { DiffView } from '@/components/content/diff-view';
import { api } from '@/components/platform/api';
import { MODES } from '@/components/platform/modes';
import { Banner, ErrorBanner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { DialogActions } from '@/components/ui/dialog';
import { SelectField } from '@/components/ui/field';
import { Loaded } from '@/components/ui/loaded';
import { Segmented } from '@/components/ui/segmented';
import { WritingBox } from '@/components/ui/writing-box';
import type { PlanEdit, PlanState } from '@/lib/protocol/plans';
import type { FileDiff } from '@/lib/protocol/tool-details';
import { PlanLines } from './plan-lines';
import { linesOf, PathsField, PlanPaths } from './plan-paths';
import { type Reading, usePlanChange, useVersionText } from './use-plan';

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

  const { paths } = plan.versions[version - 1] ?? {};
  // A reviewer of the newest version must see what it adds to the approved paths.
  const undecided = version === plan.version && plan.status !== 'approved';
  const before =
    view === 'changes' ? plan.versions[since - 1]?.paths : undecided ? plan.approvedPaths : undefined;

  const onDraft = (typed: string): void => onReading({ ...reading, draft: typed });

  const body = (text: string): ReactNode => {
    if (writing === 'edit') {
      const close = (saved = version): void => onReading({ version: saved, view });
      const typed = { draft: draft ?? text, paths: reading.paths ?? paths?.join('\n') ?? '' };
      const onTyped = (more: Partial<Typed>): void => onReading({ ...reading, ...typed, ...more });
      return (
        <PlanEditor plan={plan} text={text} paths={paths} typed={typed} onTyped={onTyped} onClose={close} />
      );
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
          <SelectField
            label="Version"
            options={versions}
            value={String(version)}
            onValue={(chosen) => onReading({ version: Number(chosen), view })}
          />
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
      {writing !== 'edit' && <PlanPaths paths={paths} before={before} className="border-b px-3 py-2" />}
      <Loaded query={query} what="version">
        {body}
      </Loaded>
    </section>
  );
}

type Typed = { draft: string; paths: string };

type PlanEditorProps = {
  plan: PlanState;
  text: string;
  paths: string[] | undefined;
  typed: Typed;
  onTyped: (typed: Partial<Typed>) => void;
  onClose: (savedVersion?: number) => void;
};

function PlanEditor({ plan, text, paths, typed, onTyped, onClose }: PlanEditorProps): ReactNode {
  const { draft } = typed;
  const globs = linesOf(typed.paths);
  const isSame = (others: string[] = []): boolean => others.join('\n') === (paths ?? []).join('\n');
  const save = usePlanChange(
    (body: PlanEdit) => api.post('/sessions/{id}/plan/versions', { id: plan.session.id, body }),
    (saved) => onClose(saved.version),
  );
  const open = plan.status === 'pending';
  const overtaken = open && (plan.text !== text || !isSame(plan.paths)) && !save.isPending;
  const unchanged = draft.trim() === text && isSame(globs);
  const submit = (): void => {
    if (open && !unchanged && !save.isPending)
      save.mutate({ version: plan.version, text: draft, paths: globs.length > 0 ? globs : null });
  };
  return (
    <div className="flex flex-col gap-3 p-3">
      <PathsField
        hint="Without any, the plan covers every file."
        value={typed.paths}
        onValue={(value) => onTyped({ paths: value })}
      />
      {!plan.widening?.person && (
        <WritingBox
          takesFocus
          label="The plan, in Markdown"
          className="min-h-64 font-mono text-xs/5"
          value={draft}
          onValue={(value) => onTyped({ draft: value })}
          onSubmit={overtaken ? undefined : submit}
        />
      )}
      {!open && (
        <Banner tone="warning">
          No version is under review now, so this edit cannot be saved. It is kept in this browser until you
          discard it.
        </Banner>
      )}
      {overtaken && (
        <>
          <Banner tone="warning">
            The plan changed as shown below while you were editing. Saving replaces it, so copy in what should
            stay.
          </Banner>
          <div className="overflow-hidden rounded-md border">
            <PlanPaths paths={plan.paths} before={paths} className="px-3 py-2" />
            {plan.text !== text && <TextDiff before={text} after={plan.text} />}
          </div>
        </>
      )}
      <ErrorBanner error={save.error} />
      <p className="text-xs text-muted">
        Saving makes a new version, which the agent receives.
        {plan.approvals.required > 0 && ' It needs its own approvals, and yours will not count.'}
      </p>
      <DialogActions>
        <Button onClick={() => onClose()}>Discard</Button>
        <Button variant="primary" disabled={!open || unchanged} busy={save.isPending} onClick={submit}>
          {overtaken ? `Replace version ${plan.version}` : `Save as version ${plan.version + 1}`}
        </Button>
      </DialogActions>
    </div>
  );
}

/** Comparing takes the square of this many differing lines. */
const MAX_EDITS = 2000;

function diffOf(before: string, after: string): FileDiff {
  const patch = structuredPatch('', '', `${before}\n`, `${after}\n`, '', '', { maxEditLength: MAX_EDITS });
  const hunks = patch?.hunks ?? [];
  const count = (sign: string): number =>
    hunks.flatMap(({ lines }) => lines).filter((line) => line[0] === sign).length;
  return { hunks, added: count('+'), removed: count('-'), truncated: !patch };
}

function TextDiff({ before, after }: { before: string; after: string }): ReactNode {
  const diff = useMemo(() => diffOf(before, after), [before, after]);
  return <DiffView id={useId()} path="the plan" diff={diff} />;
}

type VersionDiffProps = {
  plan: PlanState;
  version: number;
  text: string;
  since: number;
  onSince: (version: number) => void;
};

function VersionDiff({ plan, version, text, since, onSince }: VersionDiffProps): ReactNode {
  const before = useVersionText(plan, Math.max(1, since));
  if (version === 1)
    return (
      <p className="p-4 text-muted">This is the first version, so there is nothing to compare it with.</p>
    );
  const [from, to] = [since, version].map((each) => plan.versions[each - 1]?.nextMode);
  const earlier = plan.versions
    .slice(0, version - 1)
    .map((made) => ({ value: String(made.version), label: `Version ${made.version}` }));
  return (
    <>
      <div className="border-b px-3 py-2 *:flex-row *:items-center *:gap-2">
        <SelectField
          label="Compared with"
          options={earlier.toReversed()}
          value={String(since)}
          onValue={(chosen) => onSince(Number(chosen))}
        />
      </div>
      {from && to && from !== to && (
        <p className="border-b bg-warning-soft px-3 py-2">
          The mode after approval changed from {MODES[from].label} to <strong>{MODES[to].label}</strong>.
        </p>
      )}
      <Loaded query={before} what="version">
        {(baseText) =>
          baseText === text ? (
            <p className="p-4 text-muted">The text is the same.</p>
          ) : (
            <TextDiff before={baseText} after={text} />
          )
        }
      </Loaded>
    </>
  );
}
