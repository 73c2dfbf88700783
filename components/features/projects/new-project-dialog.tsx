import { useMutation, useQuery, useQueryClient } from '@tanstack/react-query';
import { type ReactNode, useRef, useState } from 'react';
import { useUser } from '@/components/platform/account';
import { api } from '@/components/platform/api';
import { navigate } from '@/components/platform/link';
import { projectsQuery } from '@/components/platform/projects';
import { routeKey } from '@/components/platform/queries';
import { Banner, ErrorBanner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { CopyBlock } from '@/components/ui/copy-button';
import { Dialog, DialogActions } from '@/components/ui/dialog';
import { Field, Input, Select } from '@/components/ui/field';
import { Form } from '@/components/ui/form';
import { Loaded } from '@/components/ui/loaded';
import { Segmented } from '@/components/ui/segmented';
import { toastError } from '@/components/ui/toast';
import { blankDraft, type ProjectDraft, requestFor, suggestedName } from './project-draft';

const sources = [
  { value: 'git', label: 'Git repository' },
  { value: 'folder', label: 'Server folder' },
  { value: 'empty', label: 'Empty' },
] as const;

const accessKinds = [
  { value: 'none', label: 'None: the repository is public' },
  { value: 'token', label: 'Access token (HTTPS)' },
  { value: 'key', label: 'Deploy key (SSH)' },
] as const;

const UNUSED_KEY = routeKey('/deploy-keys');

export function NewProjectDialog({ onClose }: { onClose: () => void }): ReactNode {
  const queries = useQueryClient();
  const isAdmin = useUser().role === 'admin';
  const [draft, setDraft] = useState(blankDraft);
  const change = (changes: Partial<ProjectDraft>): void => setDraft((before) => ({ ...before, ...changes }));

  // A clone outlives the dialog, and its failure must still be told.
  const closed = useRef(false);
  const close = (): void => {
    closed.current = true;
    onClose();
  };

  const access = draft.source === 'git' ? draft.access : 'none';
  // The key outlives the dialog too, since it may be on the git host already.
  const key = useQuery({
    queryKey: UNUSED_KEY,
    queryFn: () => api.post('/deploy-keys'),
    enabled: access === 'key',
    staleTime: 'static',
    gcTime: Number.POSITIVE_INFINITY,
  });
  const create = useMutation({
    mutationFn: () => api.post('/projects', { body: requestFor(draft, key.data?.id) }),
    onSuccess() {
      if (access === 'key') queries.removeQueries({ queryKey: UNUSED_KEY });
      void queries.invalidateQueries(projectsQuery);
    },
    onError: (error) => closed.current && toastError(error),
  });

  return (
    <Dialog
      title="New project"
      description="Berth keeps a copy, and gives each session a clone of it."
      onClose={close}
    >
      <Form
        focusFirst
        onSubmit={() => create.mutate(undefined, { onSuccess: ({ id }) => navigate(`/projects/${id}`) })}
      >
        <Segmented
          label="Source"
          options={sources.filter(({ value }) => isAdmin || value !== 'folder')}
          value={draft.source}
          onValue={(source) => change({ source })}
        />
        {draft.source === 'git' && (
          <>
            <Field label="Git URL">
              <Input
                required
                placeholder={
                  access === 'key' ? 'git@github.com:team/repo.git' : 'https://github.com/team/repo.git'
                }
                value={draft.url}
                onValue={(url) => change({ url })}
              />
            </Field>
            <Field label="Authentication">
              <Select
                options={accessKinds}
                value={draft.access}
                onValue={(chosen) => change({ access: chosen })}
              />
            </Field>
          </>
        )}
        {access === 'token' && <TokenFields draft={draft} change={change} />}
        {access === 'key' && (
          <Loaded query={key} what="deploy key">
            {({ publicKey }) => (
              <div className="flex flex-col gap-1">
                <CopyBlock name="public key" text={publicKey} />
                <p className="text-xs text-muted">
                  Add this to the repository's deploy keys before you go on.
                </p>
              </div>
            )}
          </Loaded>
        )}
        {draft.source === 'folder' && (
          <Field label="Folder" hint="A full path on the machine that runs Berth. Sessions work on a copy.">
            <Input
              required
              placeholder="/srv/code/repo"
              value={draft.folder}
              onValue={(folder) => change({ folder })}
            />
          </Field>
        )}
        <Field label="Name">
          <Input
            required={!suggestedName(draft)}
            maxLength={100}
            placeholder={suggestedName(draft)}
            value={draft.name}
            onValue={(name) => change({ name })}
          />
        </Field>
        {create.isPending && draft.source !== 'empty' && (
          <Banner busy>Cloning. A large repository takes a while, and carries on if you close this.</Banner>
        )}
        <ErrorBanner error={create.error} />
        <DialogActions>
          <Button onClick={close}>{create.isPending ? 'Close' : 'Cancel'}</Button>
          <Button
            type="submit"
            variant="primary"
            busy={create.isPending}
            disabled={access === 'key' && !key.data}
          >
            Create project
          </Button>
        </DialogActions>
      </Form>
    </Dialog>
  );
}

type TokenProps = { draft: ProjectDraft; change: (changes: Partial<ProjectDraft>) => void };

function TokenFields({ draft, change }: TokenProps): ReactNode {
  return (
    <div className="grid gap-3 sm:grid-cols-[3fr_2fr]">
      <Field label="Token" hint="Stored encrypted; it never enters a sandbox.">
        <Input
          type="password"
          autoComplete="new-password"
          required
          value={draft.token}
          onValue={(token) => change({ token })}
        />
      </Field>
      <Field label="Username" hint="Only if your host needs one.">
        <Input autoComplete="off" value={draft.username} onValue={(username) => change({ username })} />
      </Field>
    </div>
  );
}
