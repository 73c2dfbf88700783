// Proofs' sandboxes. Each is noted before it exists, so that the next server removes what a killed one left.
import { eq } from 'drizzle-orm';
import type { Core } from '@/server/feature';
import { newId } from '@/server/platform/ids';
import { logger } from '@/server/platform/logger';
import type { WantedSpec } from '@/server/sandbox/on-demand-sandbox';
import type { Sandbox } from '@/server/sandbox/sandbox';
import { proofSandboxes } from './tables';

export class ProofSandboxes {
  readonly #inUse = new Set<string>();

  constructor(private readonly services: Pick<Core, 'database' | 'sandboxes'>) {}

  /** Lends a new one, and then removes it with its services and files. */
  async use<Result>(
    spec: WantedSpec,
    work: (id: string, sandbox: Sandbox) => Promise<Result>,
  ): Promise<Result> {
    const { database, sandboxes } = this.services;
    const id = newId();
    database.insert(proofSandboxes).values({ id }).run();
    this.#inUse.add(id);
    const sandbox = sandboxes.lend(id, spec);
    const release = sandbox.hold();
    try {
      return await work(id, sandbox);
    } finally {
      await this.#remove(id);
      release();
    }
  }

  /** Also those whose removal failed. */
  async removeLeftovers(): Promise<void> {
    const ids = this.services.database
      .select()
      .from(proofSandboxes)
      .all()
      .map(({ id }) => id);
    const left = ids.filter((id) => !this.#inUse.has(id));
    for (const id of left) this.#inUse.add(id);
    for (const id of left) await this.#remove(id);
  }

  async #remove(id: string): Promise<void> {
    const { database, sandboxes } = this.services;
    try {
      await sandboxes.remove(id);
      database.delete(proofSandboxes).where(eq(proofSandboxes.id, id)).run();
    } catch (error) {
      logger.warn({ err: error, sandbox: id }, "A proof's sandbox could not be removed yet");
    } finally {
      this.#inUse.delete(id);
    }
  }
}
