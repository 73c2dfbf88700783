// A compose file's YAML, read piece by piece, so that a fault has a line and costs only the service that it is in.
import {
  type Alias,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  type Node,
  parseAllDocuments,
  visit,
} from 'yaml';
import { cutLine } from '@/lib/text/cut';
import { Problem } from '@/server/session/agent-files/problem';

const MAX_DEPTH = 40;

/** A fault that already names its place. */
export class PlacedProblem extends Problem {
  constructor(
    readonly place: string,
    readonly why: string,
  ) {
    super(`${place}: ${why}`);
  }
}

interface Source {
  path: string;
  lines: LineCounter;
  anchored: Map<Alias, Node>;
  /** Called for every piece of work, since a few aliases can stand for a great many values. */
  spend(characters: number): void;
}

/** One value in the file. Every scalar is text, as it is written: `1.10` and `010` stay so. */
export class Written {
  readonly #node: unknown;

  constructor(
    private readonly source: Source,
    node: unknown,
    private readonly offset: number,
    private readonly depth = 0,
  ) {
    source.spend(40);
    if (depth > MAX_DEPTH) throw this.problem('It nests too deeply, or refers to itself.');
    this.#node = isAlias(node) ? source.anchored.get(node) : node;
  }

  get place(): string {
    return `${this.source.path}, line ${this.source.lines.linePos(this.offset).line}`;
  }

  /** Such as `!reset` and `!override`. */
  get tag(): string | undefined {
    return isNode(this.#node) ? this.#node.tag : undefined;
  }

  problem(why: string): PlacedProblem {
    return new PlacedProblem(this.place, why);
  }

  /** With those that `<<` merges in. An empty value has none. */
  fields(what = 'It'): Map<string, Written> {
    const node = this.#node;
    if (this.#isEmpty()) return new Map();
    if (!isMap(node)) throw this.problem(`${what} must be a mapping, with lines such as "name: value".`);
    const own = new Map<string, Written>();
    const merged = new Map<string, Written>();
    for (const { key, value } of node.items) {
      const name = isScalar(key) ? String(key.value) : undefined;
      const child = this.#child(value, key);
      if (name === undefined) throw child.problem('A key must be plain text.');
      if (own.has(name)) throw child.problem(`${JSON.stringify(cutLine(name, 100))} is there twice.`);
      if (name !== '<<') own.set(name, child);
      else
        for (const base of child.#items() ?? [child])
          for (const [inner, field] of base.fields('What << merges'))
            if (!merged.has(inner)) merged.set(inner, field);
    }
    return new Map([...merged, ...own]);
  }

  /** As plain data. `fill` is applied to every text but the keys. */
  value(fill: (text: string) => string): unknown {
    const node = this.#node;
    if (this.#isEmpty() || this.tag === '!reset') return null;
    if (isMap(node))
      return Object.fromEntries([...this.fields()].map(([name, field]) => [name, field.value(fill)]));
    if (!isScalar(node)) return this.#items()?.map((item) => item.value(fill));
    const text = String(node.value);
    this.source.spend(text.length);
    if (text.includes('\0')) throw this.problem('It holds a NUL character.');
    try {
      return fill(text);
    } catch (error) {
      throw error instanceof Problem ? this.problem(error.message) : error;
    }
  }

  #isEmpty(): boolean {
    return !this.#node || (isScalar(this.#node) && this.#node.value === null);
  }

  #items(): Written[] | undefined {
    return isSeq(this.#node) ? this.#node.items.map((item) => this.#child(item, item)) : undefined;
  }

  #child(node: unknown, at: unknown): Written {
    return new Written(this.source, node, (isNode(at) && at.range?.[0]) || this.offset, this.depth + 1);
  }
}

/** Gives the file's documents, of which there is usually one. */
export function readYaml(path: string, text: string, spend: Source['spend']): Written[] {
  const source: Source = { path, lines: new LineCounter(), anchored: new Map(), spend };
  const problemAt = (offset: number, why: string): Problem => new Written(source, null, offset).problem(why);
  // The parser's own searches for repeated keys and for anchors are quadratic.
  const options = {
    schema: 'failsafe',
    customTags: ['null' as const],
    uniqueKeys: false,
    prettyErrors: false,
  };
  try {
    return parseAllDocuments(text, { ...options, lineCounter: source.lines }).map((document) => {
      const [error] = document.errors;
      if (error) {
        const pasted = text.search(/(?:^ *|[:-])\u00a0/m);
        if (pasted >= 0)
          throw problemAt(pasted, 'It has a no-break space, as text from a web page often does.');
        throw problemAt(error.pos[0], `It is not valid YAML. ${cutLine(error.message, 200)}.`);
      }
      const anchors = new Map<string, Node>();
      visit(document, {
        Node(_key, node) {
          if (node.anchor) anchors.set(node.anchor, node);
          if (!isAlias(node)) return;
          const anchored = anchors.get(node.source);
          if (!anchored)
            throw problemAt(node.range?.[0] ?? 0, `No anchor &${cutLine(node.source, 100)} comes before it.`);
          source.anchored.set(node, anchored);
        },
      });
      return new Written(source, document.contents, document.contents?.range[0] ?? 0);
    });
  } catch (error) {
    throw error instanceof RangeError ? new PlacedProblem(path, 'It nests too deeply.') : error;
  }
}
