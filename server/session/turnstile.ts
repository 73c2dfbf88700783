/**
 * Lets one caller through in each round of the event loop, in the order of their coming.
 *
 * A step takes several rounds. If all replies that are ready went on at once, their steps would advance side by side,
 * all end late, and meet again at their next replies. In single file they end, and come back, apart.
 */
export class Turnstile {
  readonly #waiting: (() => void)[] = [];
  #locked = false;

  pass(): Promise<void> {
    return new Promise((resolve) => {
      this.#waiting.push(resolve);
      if (!this.#locked) this.#turn();
    });
  }

  #turn(): void {
    const next = this.#waiting.shift();
    this.#locked = next !== undefined;
    if (!next) return;
    setImmediate(() => this.#turn());
    next();
  }
}
