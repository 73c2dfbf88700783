import { createHash } from 'node:crypto';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { z } from 'zod';
import { messageOf } from '@/lib/protocol/errors';
import { type ImageBuild, imageBuild } from '@/lib/protocol/setup';
import { tailOf } from '@/lib/text/cut';
import { orAbort } from '@/server/platform/abort';
import { logger } from '@/server/platform/logger';
import { Refusal } from '@/server/platform/refusal';
import { NotPrepared } from './backend';
import { registryOf } from './image-name';
import type { ImageSource, ImageWork, RegistryAccess } from './image-source';
import { permittedAddressesOf } from './network/private-hosts';
import type { Readiness } from './readiness';
import { SandboxError } from './sandbox';

const LOG_CHARS = 100_000;
const LIMIT_MINUTES = 30;
/** Every call to a sandbox asks for its image, and must not start a build that has just failed. */
const RETRY_MS = 60_000;

export interface WantedImage {
  projectId: string;
  source: ImageSource;
  registries?: RegistryAccess;
}

interface Options {
  prepare(source: ImageSource, work: ImageWork): Promise<string>;
  readiness: Readiness;
  privateHosts: () => string[];
  dataDir: string;
}

interface Attempt {
  key: string;
  build: ImageBuild;
  control: AbortController;
  image: Promise<string>;
  /** From when its outcome no longer counts. */
  staleAt: number;
}

const keptBuild = imageBuild.extend({ key: z.string() });

/** Gets each project's image ready once for everyone who waits, and keeps the log of that. */
export class Images {
  readonly #attempts = new Map<string, Attempt>();
  readonly #closing = new AbortController();
  /** Told whenever a project's build has another phase or more log. */
  onProgress: (projectId: string) => void = () => {};

  constructor(private readonly options: Options) {}

  /** Gives what the back end calls the image. `onWait` is told if that takes time. */
  async wait(wanted: WantedImage, onWait: () => void): Promise<string> {
    const { build, image, control } = this.#current(wanted) ?? this.#begin(wanted, false);
    if (build.phase === 'building') onWait();
    return image.catch((error: unknown) => {
      // Whoever waits then asks anew which image it is to be.
      if (control.signal.aborted) throw new NotPrepared(messageOf(error));
      const advice = "A maintainer can mend that on the project's Set-up tab.";
      throw new SandboxError(`The project's image is not usable. ${messageOf(error)} ${advice}`);
    });
  }

  /** Does not wait. With `fresh`, it is pulled or built even if it is there. */
  start(wanted: WantedImage, { fresh }: { fresh: boolean }): void {
    if (fresh || !this.#current(wanted)) this.#begin(wanted, fresh);
  }

  /** Ends the project's build, if one is under way. */
  abandon(projectId: string): void {
    this.#attempts.get(projectId)?.control.abort(new SandboxError('The image was changed meanwhile.'));
    this.#attempts.delete(projectId);
  }

  async buildOf(wanted: WantedImage): Promise<ImageBuild | undefined> {
    const attempt = this.#attempts.get(wanted.projectId);
    return attempt?.key === keyOf(wanted) ? attempt.build : this.#kept(wanted);
  }

  /** Makes the next use check that the engine still has them. */
  expire(): void {
    for (const attempt of this.#attempts.values()) if (attempt.build.phase === 'ready') attempt.staleAt = 0;
  }

  async close(): Promise<void> {
    this.#closing.abort(new SandboxError('The server stopped.'));
    await Promise.allSettled([...this.#attempts.values()].map(({ image }) => image));
  }

  #current(wanted: WantedImage): Attempt | undefined {
    const attempt = this.#attempts.get(wanted.projectId);
    return attempt?.key === keyOf(wanted) && Date.now() < attempt.staleAt ? attempt : undefined;
  }

  #begin(wanted: WantedImage, fresh: boolean): Attempt {
    this.abandon(wanted.projectId);
    const control = new AbortController();
    const build: ImageBuild = { phase: 'building', log: '' };
    const image = this.#make(wanted, fresh, build, control);
    const attempt = { key: keyOf(wanted), build, control, image, staleAt: Infinity };
    image.catch(() => (attempt.staleAt = Date.now() + RETRY_MS));
    this.#attempts.set(wanted.projectId, attempt);
    return attempt;
  }

  async #make(
    wanted: WantedImage,
    fresh: boolean,
    build: ImageBuild,
    replaced: AbortController,
  ): Promise<string> {
    const late = new AbortController();
    const failure = new SandboxError(`It was not ready after ${LIMIT_MINUTES} minutes.`);
    const timer = setTimeout(() => late.abort(failure), LIMIT_MINUTES * 60_000);
    const signal = AbortSignal.any([replaced.signal, late.signal, this.#closing.signal]);
    const log = (text: string): void => {
      build.log = tailOf(build.log + stripVTControlCharacters(text), LOG_CHARS);
      this.onProgress(wanted.projectId);
    };
    this.onProgress(wanted.projectId);
    try {
      await orAbort(this.options.readiness.wait(), signal);
      if ('name' in wanted.source) await this.checkRegistry(wanted.source.name);
      const image = await this.options.prepare(wanted.source, {
        fresh,
        log,
        signal,
        registries: wanted.registries,
      });
      // An image that was there already has the log of the build that made it.
      const earlier = await this.#kept(wanted);
      if (earlier?.phase === 'ready') build.log ||= earlier.log;
      build.phase = 'ready';
      return image;
    } catch (error) {
      build.phase = 'failed';
      build.failure = messageOf(signal.aborted ? signal.reason : error);
      throw new SandboxError(build.failure, { cause: error });
    } finally {
      clearTimeout(timer);
      this.onProgress(wanted.projectId);
      if (!replaced.signal.aborted && !this.#closing.signal.aborted) await this.#keep(wanted, build);
    }
  }

  /** The engine does the pulling, so this is all that keeps a member from aiming it at the private network. */
  async checkRegistry(image: string): Promise<void> {
    const registry = registryOf(image);
    if (!registry) return;
    await permittedAddressesOf(registry, this.options.privateHosts()).catch((error: unknown) => {
      // The engine may have the image, or a proxy that knows the name.
      if (!(error instanceof Refusal && error.code === 'unknown_host')) throw error;
    });
  }

  #fileOf({ projectId }: WantedImage): string {
    return join(this.options.dataDir, 'image-logs', `${projectId}.json`);
  }

  async #kept(wanted: WantedImage): Promise<ImageBuild | undefined> {
    try {
      const { key, ...build } = keptBuild.parse(JSON.parse(await readFile(this.#fileOf(wanted), 'utf8')));
      return key === keyOf(wanted) ? build : undefined;
    } catch {
      return undefined;
    }
  }

  async #keep(wanted: WantedImage, build: ImageBuild): Promise<void> {
    const file = this.#fileOf(wanted);
    try {
      await mkdir(dirname(file), { recursive: true });
      await writeFile(file, JSON.stringify({ ...build, key: keyOf(wanted) }));
    } catch (error) {
      logger.warn({ err: error }, "Could not keep an image's log");
    }
  }
}

/** Changes with whatever the image is made from. */
export function keyOf({ source }: WantedImage): string {
  if ('name' in source) return source.name;
  const { dockerfile, args, target, context } = source;
  const more = (args ?? target ?? context) ? JSON.stringify([args, target, context?.key]) : '';
  return createHash('sha256')
    .update(dockerfile + more)
    .digest('hex');
}
