import { messageOf } from '@/lib/protocol/errors';
import type { BackendStatus } from '@/lib/protocol/sandbox';
import type { Backend } from './backend';
import { SandboxError } from './sandbox';

/** Prepares a back end once for everyone who waits, and again on the next use if that failed. */
export class Readiness {
  private progress: Pick<BackendStatus, 'phase' | 'detail'> = { phase: 'preparing' };
  private attempt?: Promise<void>;
  private readonly waiting = new Set<(step: string) => void>();
  private readonly closing = new AbortController();

  constructor(
    private readonly backend: Backend,
    private readonly onChange: (status: BackendStatus) => void,
  ) {}

  get status(): BackendStatus {
    return { name: this.backend.name, ...this.progress, lacks: this.backend.lacks };
  }

  async wait(onStep: (step: string) => void = () => {}): Promise<void> {
    if (this.progress.phase === 'preparing' && this.progress.detail) onStep(this.progress.detail);
    this.waiting.add(onStep);
    try {
      this.attempt ??= this.prepare();
      await this.attempt;
    } finally {
      this.waiting.delete(onStep);
    }
  }

  /** Makes the next use prepare again. */
  expire(): void {
    if (this.progress.phase === 'ready') this.attempt = undefined;
  }

  async close(): Promise<void> {
    this.closing.abort();
    await this.attempt?.catch(() => {});
  }

  private async prepare(): Promise<void> {
    const { signal } = this.closing;
    this.progress = { phase: 'preparing' };
    try {
      await this.backend.prepare({ signal, report: (step) => this.report(step) });
      this.set({ phase: 'ready' });
    } catch (error) {
      this.attempt = undefined;
      this.set({ phase: 'failed', detail: messageOf(error) });
      throw new SandboxError(messageOf(error), { cause: error });
    }
  }

  private report(step: string): void {
    this.set({ phase: 'preparing', detail: step });
    for (const onStep of this.waiting) onStep(step);
  }

  private set(progress: Pick<BackendStatus, 'phase' | 'detail'>): void {
    this.progress = progress;
    if (!this.closing.signal.aborted) this.onChange(this.status);
  }
}
