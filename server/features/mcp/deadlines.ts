import { Countdown } from '@/server/tools/countdown';

export interface Deadline {
  /** Gives it its whole time again. */
  renew(): void;
  end(): void;
}

/** One server's time limits. They stand still while it waits for a person to allow a host. */
export class Deadlines {
  readonly #running = new Set<Countdown>();
  #paused = false;

  pause(paused: boolean): void {
    this.#paused = paused;
    for (const countdown of this.#running) {
      if (paused) countdown.pause();
      else countdown.run();
    }
  }

  start(ms: number, onEnd: () => void): Deadline {
    let countdown: Countdown | undefined;
    const end = (): void => {
      countdown?.pause();
      if (countdown) this.#running.delete(countdown);
    };
    const renew = (): void => {
      end();
      countdown = new Countdown(ms, onEnd);
      this.#running.add(countdown);
      if (!this.#paused) countdown.run();
    };
    renew();
    return { renew, end };
  }
}
