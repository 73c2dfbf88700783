/** Those who want to hear that something has changed. */
export class Listeners {
  readonly #listeners = new Set<() => void>();

  /** They have run when it returns. */
  announce(): void {
    for (const listener of this.#listeners) listener();
  }

  /** Returns the function that unsubscribes. */
  subscribe(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }
}
