/** Scrolling down to within this distance of the end counts as reaching it. */
const NEAR_END_PX = 40;
/** Positions are fractional on zoomed and dense screens. */
const ROUNDING_PX = 2;

/** Keeps a scrolling element at its end while it grows, for as long as the reader leaves it there. */
export class Follower {
  readonly #scroller: HTMLElement;
  readonly #onChange: (following: boolean) => void;
  #following = true;
  #held = false;
  #top = 0;

  constructor(scroller: HTMLElement, onChange: (following: boolean) => void) {
    this.#scroller = scroller;
    this.#onChange = onChange;
  }

  /** Starts watching, until the answer is called. `list` is an element whose height is set in its style. */
  watch(list: Element, others: Element[]): () => void {
    const listening = new AbortController();
    // Capturing hears a scroll before the list does, which may resize at once and so undo it.
    const options = { signal: listening.signal, passive: true, capture: true };
    this.#scroller.addEventListener('scroll', () => this.#scrolled(), options);
    this.#scroller.addEventListener(
      'wheel',
      (event) => -event.deltaY > Math.abs(event.deltaX) && this.#release(),
      options,
    );
    this.#scroller.addEventListener('click', (event) => opensRow(event) && this.#release(), options);
    for (const type of ['wheel', 'pointerdown', 'keydown']) {
      this.#scroller.addEventListener(type, () => (this.#held = false), options);
    }

    // The list is sized from a resize observer, so another one would hear of it a frame late.
    const styles = new MutationObserver(() => this.#resized());
    styles.observe(list, { attributeFilter: ['style'] });
    const sizes = new ResizeObserver(() => this.#resized());
    for (const element of [this.#scroller, ...others]) sizes.observe(element);
    return () => {
      listening.abort();
      styles.disconnect();
      sizes.disconnect();
    };
  }

  /** Whether the view is kept on a row, and the reader has not touched it since. */
  get held(): boolean {
    return this.#held;
  }

  /** Leaves the scrolling to the caller, until the reader takes over. */
  hold(): void {
    this.#held = true;
    this.#set(false);
  }

  toEnd(): void {
    this.#held = false;
    this.#set(true);
    this.#scroller.scrollTop = this.#scroller.scrollHeight;
    this.#top = this.#scroller.scrollTop;
  }

  #scrolled(): void {
    const moved = this.#scroller.scrollTop - this.#top;
    this.#top = this.#scroller.scrollTop;
    if (this.#held) return;
    if (moved < 0 && this.#distance() > ROUNDING_PX) this.#set(false);
    else if (moved > 0 && this.#distance() < NEAR_END_PX) this.#set(true);
  }

  #resized(): void {
    // A hidden pane measures as if it were at its end.
    const { clientHeight, scrollTop } = this.#scroller;
    if (clientHeight === 0 || this.#held) return;
    // A scroll is heard a frame late, and the reader's leap, as with the Home key, must not be undone meanwhile.
    if (Math.min(this.#top - scrollTop, this.#distance()) > clientHeight) this.#set(false);
    if (this.#following || this.#distance() <= ROUNDING_PX) this.toEnd();
  }

  #release(): void {
    if (this.#scroller.scrollTop > 0) this.#set(false);
  }

  #distance(): number {
    const { scrollHeight, scrollTop, clientHeight } = this.#scroller;
    return scrollHeight - scrollTop - clientHeight;
  }

  #set(following: boolean): void {
    if (following === this.#following) return;
    this.#following = following;
    this.#onChange(following);
  }
}

/** A row that the reader opens must stay under the pointer, and not be pushed up by what it reveals. */
function opensRow({ target }: MouseEvent): boolean {
  return target instanceof Element && target.closest('[aria-expanded="false"]') !== null;
}
