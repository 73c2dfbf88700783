// Where a project's images come from.
import type { Limits, SandboxPolicy } from '@/lib/protocol/setup';

export interface ContextFile {
  /** From the context's root. */
  path: string;
  kind: 'file' | 'executable' | 'link';
  content: Buffer;
}

export interface DockerfileSource {
  dockerfile: string;
  args?: Record<string, string>;
  target?: string;
  /** The files that it copies. `key` changes with them. */
  context?: { key: string; load(): Promise<ContextFile[]> };
  network: SandboxPolicy['buildNetwork'];
  limits: Limits;
}

export type ImageSource = { name: string } | DockerfileSource;

export interface RegistryLogin {
  /** A host, with its port if it has one. */
  registry: string;
  username: string;
  password: string;
}

/**
 * One project's way to registries. Engines and nodes keep one store of images for everybody, so an image that came
 * with a login counts as there only for projects that the registry has given it to.
 */
export interface RegistryAccess {
  projectId: string;
  loginFor(image: string): RegistryLogin | undefined;
  /** Whether some project's login has been used for this image's repository. */
  isPrivate(image: string): boolean;
  /** Called before a login is used, so that a crash leaves no copy unmarked. What it returns takes the mark back. */
  markPrivate(image: string): () => void;
  /** `id` is the engine's. */
  hasPulled(id: string): boolean;
  notePulled(image: string, id: string): void;
}

export interface ImageWork {
  /** Pull or build it even if it is there. */
  fresh: boolean;
  log: (text: string) => void;
  signal: AbortSignal;
  registries?: RegistryAccess;
}
