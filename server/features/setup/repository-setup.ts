// A repository's devcontainer.json. It comes from the default branch, and waits for a maintainer's trust.
import { DEVCONTAINER_TRUST } from '@/lib/protocol/setup';
import type { Offer, Trust } from '@/server/permissions/trust';
import { type AgentFiles, perCommit } from '@/server/session/agent-files/agent-files';
import { type Devcontainer, readDevcontainer } from './devcontainer-file';

/** The first that is there counts. */
const FILES = ['.devcontainer/devcontainer.json', '.devcontainer.json'];

const devcontainerIn = perCommit(async (repository): Promise<Devcontainer & { offer?: Offer }> => {
  const { files, warnings: unread } = await repository.read(FILES);
  const [file, other] = files;
  if (!file) return { warnings: unread };
  const { image, command, warnings } = readDevcontainer(file.text);
  const grants = [
    ...(image ? [{ kind: 'Image', text: image }] : []),
    ...(command ? [{ kind: 'Run', text: command }] : []),
  ];
  const offer = { name: DEVCONTAINER_TRUST, title: 'Dev container', source: file.path, grants };
  return {
    image,
    command,
    offer: grants.length > 0 ? offer : undefined,
    warnings: [
      ...unread,
      ...warnings.map((warning) => `${file.path}: ${warning}`),
      ...(other ? [`${other.path} is ignored, because there is ${file.path}.`] : []),
    ],
  };
});

export class RepositorySetup {
  constructor(
    private readonly files: AgentFiles,
    private readonly trust: Trust,
  ) {
    trust.addSource(async (projectId) => {
      const { offer } = await devcontainerIn(await files.ofDefaultBranch(projectId));
      return offer ? [offer] : [];
    });
  }

  /** As written. `waiting` is its path, while it is not trusted. */
  async of(projectId: string): Promise<Devcontainer & { waiting?: string }> {
    const { offer, ...found } = await devcontainerIn(await this.files.ofDefaultBranch(projectId));
    return offer && !this.trust.holds(projectId, offer) ? { ...found, waiting: offer.source } : found;
  }
}
