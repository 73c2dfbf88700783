import type { Duplex } from 'node:stream';
import type { Scope } from '@/lib/protocol/sandbox';
import type { Limits } from '@/lib/protocol/setup';
import type { ImageSource, ImageWork, RegistryAccess } from './image-source';
import type { Program } from './programs';
import type { ServiceHost, ServiceSpec } from './services';

/** The one stream to a sandbox's executor. Calls, and anything else that crosses the wall, are multiplexed on it. */
export interface Channel {
  stream: Duplex;
  /**
   * Once the stream has closed: what became of the sandbox, such as its exit code and last output. `suspected`
   * is the answer unless the back end knows better. Never rejects.
   */
  postMortem(suspected?: string): Promise<string>;
}

/** Long work that tells a person how far it is. */
export interface Preparation {
  report: (step: string) => void;
  signal: AbortSignal;
}

/** What one sandbox differs in from another. */
export interface Spec {
  /** As `prepareImage` gave it. Without it, the default image. */
  image?: string;
  limits: Limits;
  /** They start and stop with the writable scope. */
  services?: ServiceSpec[];
  /** For its image and its services' images. */
  registries?: RegistryAccess;
}

/** Copy-on-write. A layered sandbox sees the files of its origin, which it cannot change, under its own. */
export interface Layers {
  /** Says whether it did. It does not if `id` has files already, `origin` has none, or the machine does not allow it. */
  add(id: string, origin: string): Promise<boolean>;
  /** Whether a sandbox is layered on this one, whose files must then stay as they are. */
  restOn(origin: string): Promise<boolean>;
}

/** Where sandboxes run. It keeps no policy: when to start and stop is decided above it, one step at a time per sandbox. */
export interface Backend {
  readonly name: 'docker' | 'bubblewrap' | 'kubernetes';
  /** Protections that it does not give, in plain words. */
  readonly lacks: string[];
  /** The optional programs that its sandboxes have. It may not know before `prepare`. */
  readonly programs?: readonly Program[];
  /** Changes with the programs of a sandbox that has no image of its own. It may not know before `prepare`. */
  readonly defaultImage?: string;
  readonly layers?: Layers;
  /** A back end without images has none. */
  readonly services?: ServiceHost;
  /** Gets ready whatever all sandboxes share. It has succeeded before the first `start`. */
  prepare(preparation: Preparation): Promise<void>;
  /** Makes an image fit to start sandboxes from. A back end without this ignores the `Spec`. Called after `prepare`. */
  prepareImage?(source: ImageSource, work: ImageWork): Promise<string>;
  /** Brings Chromium into all sandboxes, and gives its path there. Nothing where they must have their own. */
  prepareBrowser?(preparation: Preparation): Promise<string | undefined>;
  /** Creates and starts the sandbox as far as needed, and opens a stream to its executor. A long wait heeds `preparation`. */
  start(id: string, scope: Scope, spec: Spec, preparation: Preparation): Promise<Channel>;
  /** Ends its processes. Its files stay. */
  stop(id: string, scope: Scope): Promise<void>;
  /** Removes both of its scopes. */
  remove(id: string, options: { keepFiles: boolean }): Promise<void>;
  /** This installation's sandboxes, including those of earlier servers. */
  list(): Promise<{ id: string; scope: Scope; running: boolean }[]>;
}

/** What `prepare` or `prepareImage` made has been deleted since, for example by `docker system prune`. */
export class NotPrepared extends Error {}
