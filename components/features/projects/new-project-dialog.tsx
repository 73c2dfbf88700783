import { useMutation, useQuery } from '@tanstack/react-query';
import { type ReactNode, useRef } from 'react';
import { useUser } from '@/components/platform/account';
import { api } from '@/components/platform/api';
import { navigate } from '@/components/platform/link';
import { projectsQuery } from '@/components/platform/projects';
import { queries, routeKey } from '@/components/platform/queries';
import { Banner, ErrorBanner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { CopyBlock } from '@/components/ui/copy-button';
import { Dialog, DialogActions } from '@/components/ui/dialog';
import { SelectField, TextField } from '@/components/ui/field';
import { Form, useFields } from '@/components/ui/form';
import { Loaded } from '@/components/ui/loaded';
import { Segmented } from '@/components/ui/segmented';
import { toastError } from '@/components/ui/toast';
import type { GitCredential, NewProject } from '@/lib/protocol/projects';

/** What the new-project form holds. Fields of a choice that was left keep their text, and are not sent. */
type ProjectDraft = {
  source: 'git' | 'folder' | 'empty';
  access: 'none' | 'token' | 'key';
  url: string;
  folder: string;
  token: string;
  username: string;
  name: string;
};

const blankDraft: ProjectDraft = {
  source: 'git',
  access: 'none',
  url: '',
  folder: '',
  token: '',
  username: '',
  name: '',
};

function addressOf(draft: ProjectDraft): string | undefined {
  return { git: draft.url.trim(), folder: draft.folder.trim(), empty: undefined }[draft.source];
}

/** The name that `git clone` would give the folder. */
function suggestedName(draft: ProjectDraft): string {
  const path = (addressOf(draft) ?? '').replace(/[?#].*/, '').replace(/(\/?\.git)?\/*$/, '');
  return (path.split(/[/:\\]/).at(-1) ?? '').slice(0, 100);
}

function credentialOf(draft: ProjectDraft, deployKeyId: string | undefined): GitCredential | undefined {
  if (draft.source !== 'git' || draft.access === 'none') return undefined;
  if (draft.access === 'key') return deployKeyId ? { deployKeyId } : undefined;
  return { token: draft.token.trim(), username: draft.username.trim() || undefined };
}

function requestFor(draft: ProjectDraft, deployKeyId: string | undefined): NewProject {
  return {
    name: draft.name.trim() || suggestedName(draft),
    gitUrl: addressOf(draft),
    credential: credentialOf(draft, deployKeyId),
  };
}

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
  const isAdmin = useUser().role === 'admin';
  const { values: draft, bind } = useFields(blankDraft);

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
          {...bind('source')}
        />
        {draft.source === 'git' && (
          <>
            <TextField
              label="Git URL"
              required
              placeholder={
                access === 'key' ? 'git@github.com:team/repo.git' : 'https://github.com/team/repo.git'
              }
              {...bind('url')}
            />
            <SelectField label="Authentication" options={accessKinds} {...bind('access')} />
          </>
        )}
        {access === 'token' && (
          <div className="grid gap-3 sm:grid-cols-[3fr_2fr]">
            <TextField
              label="Token"
              hint="Stored encrypted; it never enters a sandbox."
              type="password"
              autoComplete="new-password"
              required
              {...bind('token')}
            />
            <TextField
              label="Username"
              hint="Only if your host needs one."
              autoComplete="off"
              {...bind('username')}
            />
          </div>
        )}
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
          <TextField
            label="Folder"
            hint="A full path on the machine that runs Berth. Sessions work on a copy."
            required
            placeholder="/srv/code/repo"
            {...bind('folder')}
          />
        )}
        <TextField
          label="Name"
          required={!suggestedName(draft)}
          maxLength={100}
          placeholder={suggestedName(draft)}
          {...bind('name')}
        />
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
