import type { GitCredential, NewProject } from '@/lib/protocol/projects';

/** What the new-project form holds. Fields of a choice that was left keep their text, and are not sent. */
export type ProjectDraft = {
  source: 'git' | 'folder' | 'empty';
  access: 'none' | 'token' | 'key';
  url: string;
  folder: string;
  token: string;
  username: string;
  name: string;
};

export const blankDraft: ProjectDraft = {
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
export function suggestedName(draft: ProjectDraft): string {
  const path = (addressOf(draft) ?? '').replace(/[?#].*/, '').replace(/(\/?\.git)?\/*$/, '');
  return (path.split(/[/:\\]/).at(-1) ?? '').slice(0, 100);
}

function credentialOf(draft: ProjectDraft, deployKeyId: string | undefined): GitCredential | undefined {
  if (draft.source !== 'git' || draft.access === 'none') return undefined;
  if (draft.access === 'key') return deployKeyId ? { deployKeyId } : undefined;
  return { token: draft.token.trim(), username: draft.username.trim() || undefined };
}

export function requestFor(draft: ProjectDraft, deployKeyId: string | undefined): NewProject {
  return {
    name: draft.name.trim() || suggestedName(draft),
    gitUrl: addressOf(draft),
    credential: credentialOf(draft, deployKeyId),
  };
}
