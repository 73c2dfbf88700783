import { useMutation, useQuery } from '@tanstack/react-query';
import { type ReactNode, useRef, useState } from 'react';
import { type PickedRepository, RepositoryPicker } from '@/components/features/forge-accounts';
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
  /** What the person's own account lets the key do in a picked repository. */
  keyRights: 'read' | 'write' | 'unchanged';
  url: string;
  folder: string;
  token: string;
  username: string;
  name: string;
};

const blankDraft: ProjectDraft = {
  source: 'git',
  access: 'none',
  keyRights: 'read',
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

const keyRights = [
  { value: 'read', label: 'To read: people push with their own accounts' },
  { value: 'write', label: 'To read, and to push for people with no account linked' },
  { value: 'unchanged', label: 'No, I add it myself' },
] as const;

const urlFor = ({ httpsUrl, sshUrl }: PickedRepository, access: ProjectDraft['access']): string =>
  (access === 'key' && sshUrl) || httpsUrl;

const UNUSED_KEY = routeKey('/deploy-keys');

export function NewProjectDialog({ onClose }: { onClose: () => void }): ReactNode {
  const isAdmin = useUser().role === 'admin';
  const { values: draft, bind } = useFields(blankDraft);
  const [lastPicked, setPicked] = useState<PickedRepository>();
  const picked =
    draft.source === 'git' &&
    lastPicked &&
    [lastPicked.httpsUrl, lastPicked.sshUrl].includes(draft.url.trim())
      ? lastPicked
      : undefined;

  const chooseAccess = (chosen: ProjectDraft['access'], repository = picked): void => {
    bind('access').onValue(chosen);
    if (repository) bind('url').onValue(urlFor(repository, chosen));
  };
  // The project never gets the person's own token: that would lend their whole account to every member.
  const pick = (repository: PickedRepository): void => {
    setPicked(repository);
    chooseAccess(repository.private ? (repository.sshUrl ? 'key' : 'token') : 'none', repository);
  };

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
  // A forge refuses a key that it has, so a second try must not add it again.
  const keyAddedTo = useRef<string>(undefined);
  const create = useMutation({
    async mutationFn() {
      const addsKey = access === 'key' && draft.keyRights !== 'unchanged';
      if (picked && key.data && addsKey && keyAddedTo.current !== picked.httpsUrl) {
        await api.post('/me/forge-accounts/{accountId}/deploy-keys', {
          accountId: picked.account.id,
          body: {
            repository: picked.path,
            publicKey: key.data.publicKey,
            write: draft.keyRights === 'write',
          },
        });
        keyAddedTo.current = picked.httpsUrl;
      }
      const project = await api.post('/projects', { body: requestFor(draft, key.data?.id) });
      if (picked) {
        const { kind, apiUrl } = picked.account;
        await api.put('/projects/{id}/forge', { id: project.id, body: { kind, apiUrl } }).catch(toastError);
      }
      return project;
    },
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
            <RepositoryPicker onPick={pick} />
            <TextField
              label="Git URL"
              required
              placeholder={
                access === 'key' ? 'git@github.com:team/repo.git' : 'https://github.com/team/repo.git'
              }
              {...bind('url')}
            />
            <SelectField
              label="Authentication"
              hint={
                picked && 'The project fetches with this. Your own account is never shared with its members.'
              }
              options={accessKinds}
              value={draft.access}
              onValue={(chosen) => chooseAccess(chosen)}
            />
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
                {(!picked || draft.keyRights === 'unchanged') && (
                  <p className="text-xs text-muted">
                    Add this to the repository's deploy keys before you go on.
                  </p>
                )}
              </div>
            )}
          </Loaded>
        )}
        {access === 'key' && picked && (
          <SelectField
            label={`Add the key to ${picked.path}`}
            hint="This takes the right to manage the repository."
            options={keyRights}
            {...bind('keyRights')}
          />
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
