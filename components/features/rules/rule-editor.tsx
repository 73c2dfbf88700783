import { keepPreviousData, useMutation, useQuery, useQueryClient } from '@tanstack/react-query';
import { type ReactNode, useEffect } from 'react';
import { api, hasStatus } from '@/components/platform/api';
import { apiQuery, routeKey } from '@/components/platform/queries';
import { Banner, ErrorBanner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { Loaded } from '@/components/ui/loaded';
import { useSettled } from '@/components/ui/use-settled';
import type { SavedRules } from '@/lib/protocol/rules';
import { differences, rebased } from '@/lib/rules/differences';
import { CallTester } from './call-tester';
import { type Draft, isChanged, LISTS, rowsOf, rulesOf, setDraft, useDrafts } from './draft';
import { placeOf, refreshRules, type RuleOwner } from './queries';
import { RegistryRules } from './registry-rules';
import { Replay } from './replay';
import { RuleRows } from './rule-rows';

type Props = { owner: RuleOwner; readOnly?: boolean };

export function RuleEditor({ owner, readOnly = false }: Props): ReactNode {
  const { route, id } = placeOf(owner);
  const query = useQuery(apiQuery(route, { id }));
  return (
    <Loaded query={query} what="rules">
      {(saved) => <Editor owner={owner} readOnly={readOnly} saved={saved} />}
    </Loaded>
  );
}

function Editor({ owner, readOnly, saved }: Required<Props> & { saved: SavedRules }): ReactNode {
  const { route, id } = placeOf(owner);
  const kept = useDrafts((drafts) => drafts[route + id]);
  const current = kept && (isChanged(kept) || kept.base.version === saved.version);
  const draft = current ? kept : { base: saved, rows: rowsOf(saved) };
  const rules = rulesOf(draft.rows);
  const settled = useSettled(rules);
  const review = useQuery({
    queryKey: routeKey(`${route}/review`, { id, body: { rules: settled } }),
    queryFn: async () => ({
      rules: settled,
      ...(await api.post(`${route}/review`, { id, body: { rules: settled } })),
    }),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const { rules: reviewed, notes = [] } = review.data ?? {};
  // Only rules that are known to parse are tried and replayed.
  const sound = notes.some(({ level }) => level === 'error') ? undefined : reviewed;
  const changed = isChanged(draft);

  return (
    <div className="divide-y">
      {LISTS.map((list) => (
        <RuleRows
          key={list}
          list={list}
          rows={draft.rows[list]}
          noteFor={(index, text) =>
            reviewed?.[list][index] === text
              ? notes.find((note) => note.list === list && note.index === index)
              : undefined
          }
          offersMaintainer={list === 'ask' && owner.layer !== 'session'}
          readOnly={readOnly}
          onRows={(rows) => setDraft(route + id, { ...draft, rows: { ...draft.rows, [list]: rows } })}
        />
      ))}
      {!readOnly && (
        <RegistryRules
          rows={draft.rows.allow}
          onRows={(allow) => setDraft(route + id, { ...draft, rows: { ...draft.rows, allow } })}
        />
      )}
      {changed && (
        <Unsaved owner={owner} draft={draft} saved={saved}>
          <ErrorBanner error={review.error} />
          {sound && owner.layer !== 'session' && <Replay owner={owner} rules={sound} />}
        </Unsaved>
      )}
      <CallTester owner={owner} rules={sound} />
    </div>
  );
}

type UnsavedProps = { owner: RuleOwner; draft: Draft; saved: SavedRules; children: ReactNode };

function Unsaved({ owner, draft, saved, children }: UnsavedProps): ReactNode {
  const { route, id } = placeOf(owner);
  const queries = useQueryClient();
  const rules = rulesOf(draft.rows);
  const save = useMutation({
    mutationFn: () => api.put(route, { id, body: { ...rules, version: draft.base.version } }),
    onSuccess(stored) {
      queries.setQueryData(apiQuery(route, { id }).queryKey, stored);
      // What was typed while the save was on its way stays a draft.
      const latest = useDrafts.getState()[route + id];
      setDraft(route + id, latest && { ...latest, base: stored });
    },
    onSettled: refreshRules,
  });
  useEffect(() => {
    const warn = (event: Event): void => event.preventDefault();
    addEventListener('beforeunload', warn);
    return () => removeEventListener('beforeunload', warn);
  }, []);

  const stale = draft.base.version !== saved.version;
  const theirs = differences(draft.base, saved);
  const combine = (): void =>
    setDraft(route + id, { base: saved, rows: rowsOf(rebased(draft.base, rules, saved)) });
  return (
    <div className="flex flex-col gap-3 p-3">
      {children}
      {stale && (
        <Banner
          tone="warning"
          actions={
            <Button size="sm" onClick={combine}>
              Combine with mine
            </Button>
          }
        >
          {[
            'These rules were changed while you were editing.',
            ...theirs.added.map((rule) => `Added: ${rule}`),
            ...theirs.removed.map((rule) => `Removed: ${rule}`),
          ].join('\n')}
        </Banner>
      )}
      <ErrorBanner error={hasStatus(save.error, 409) ? null : save.error} />
      <div className="flex items-center gap-2">
        <p className="flex-1 text-muted">Not saved yet</p>
        <Button onClick={() => setDraft(route + id, undefined)}>Discard</Button>
        <Button variant="primary" disabled={stale} busy={save.isPending} onClick={() => save.mutate()}>
          Save rules
        </Button>
      </div>
    </div>
  );
}
