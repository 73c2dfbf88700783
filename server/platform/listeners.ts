/** Those who want to hear that something has changed. */
export class Listeners<News = void> {
  readonly #listeners = new Set<(news: News) => void>();

  /** They have run when it returns. */
  announce(news: News): void {
    for (const listener of this.#listeners) listener(news);
  }

  /** Returns the function that unsubscribes. */
  subscribe(listener: (news: News) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }
}
