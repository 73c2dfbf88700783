// The one scanner for all that takes a session's content out: shares, exports, pushes and pull requests.
import { posix } from 'node:path';
import { REDACTED } from '@/lib/protocol/shares';
import { MIN_SECRET_CHARS } from '@/lib/protocol/variables';
import { namesEnvFile } from './env-files';
import { keysIn } from './key-formats';
import { type Labelled, labelledIn, POSSIBLE } from './labelled-values';
import { isPlaceholder, looksGenerated } from './looks';
import { base64FormsOf, inSlices, Matcher, replaceSpans, type Span, spellingsOf } from './matcher';
import { Redactor } from './redactor';
import { type SecretStores, type StoredSecret, storedSecrets } from './stored-secrets';

export interface Finding {
  /** From 1. */
  line: number;
  /** In plain words, such as "GitHub token" or "the project's variable STRIPE_KEY". Never the secret itself. */
  kind: string;
}

export interface Scanner {
  /** What is sure enough to refuse a push for, at most once for a line. `path` names the file, if it is one. */
  find(text: string, path?: string): Promise<Finding[]>;
  /** Hides that, and whatever else may be a secret. */
  redact(text: string): Promise<string>;
}

type Found = Span & { kind: string };

/** Their packages have names like `js-tokens`, and hashes for values. */
const LOCK_FILE = /(?:[.-]lock(?:file)?(?:\.\w+)?|^go\.sum|^npm-shrinkwrap\.json)$/;
/** A machine on the reader's desk or in a compose file, or a name that is kept for examples. */
const NO_REAL_HOST = /^[^.]*$|^(?:127|0)\.|(?:^|\.)(?:example(?:\.\w+)?|test|invalid|localhost)$/i;

/** Knows the project's and the server's stored secrets, as they are now. */
export function scannerFor(stores: SecretStores, projectId: string): Scanner {
  const stored = storedSecrets(stores, projectId);
  const matcher = matcherOf(stored);
  return {
    async find(whole, path = '') {
      const found: Found[] = [];
      for await (const { text, offset, owns } of inSlices(whole)) {
        const known = matcher.spansIn(text).map(({ label, ...span }) => ({ ...span, kind: label }));
        for (const { start, end, kind } of [...known, ...recognisedIn(text, path)].filter(owns))
          found.push({ start: offset + start, end: offset + end, kind });
      }
      return byLine(whole, found);
    },
    async redact(text) {
      const redactor = redactorOf(stored);
      await redactor.learn(text);
      return redactor.redact(text);
    },
  };
}

/** For several texts that leave together, where one may show that a word in another is secret. */
export function redactorFor(stores: SecretStores, projectId: string): Redactor {
  return redactorOf(storedSecrets(stores, projectId));
}

/** Hides only what is surely a secret, for a short record that must still say what happened. */
export function withoutKeys(text: string): string {
  // To a shell, what follows one of these characters is a command of its own.
  const isOneWord = ({ start, end }: Span): boolean => !/[\s;&|<>`$()]/.test(text.slice(start, end));
  return replaceSpans(text, recognisedIn(text, '').filter(isOneWord), () => REDACTED);
}

function redactorOf(stored: StoredSecret[]): Redactor {
  const redactor = new Redactor();
  for (const { value, inSandbox } of stored) {
    if (inSandbox) redactor.add(value);
    else redactor.addWhole(value);
  }
  return redactor;
}

function matcherOf(stored: StoredSecret[]): Matcher<string> {
  const matcher = new Matcher<string>();
  for (const { value, kind } of stored.filter(({ doubtful }) => !doubtful)) {
    const whole = value.trim().toWellFormed();
    // Of a key's file only the generated parts count by themselves, since any such file has the rest.
    const parts = whole.includes('\n') ? whole.split(/[\s"',]|\\n/).filter(looksGenerated) : [];
    for (const form of [...spellingsOf(whole), ...parts, ...base64FormsOf(whole)]) matcher.add(form, kind);
  }
  return matcher;
}

function recognisedIn(text: string, path: string): Found[] {
  const name = posix.basename(path);
  const [isLockFile, isEnvFile] = [LOCK_FILE.test(name), namesEnvFile(name) && !/test|\bci\b/.test(name)];
  const isReal = ({ value: written, kind, literal, host }: Labelled): boolean => {
    // In a string that holds several lines, as a source map's does.
    const [value = ''] = written.split(/\\[nrt]/, 1);
    if (kind === POSSIBLE || (isLockFile && host === undefined) || isPlaceholder(value)) return false;
    // Minified code changes between letters and digits as a generator does.
    if (!literal && /[()[\]{},;]/.test(value)) return false;
    const isInUse = host === undefined ? isEnvFile : !NO_REAL_HOST.test(host);
    // Any image has a `PW=` now and then, and the letters among the bytes after it look generated.
    const [readable = ''] = value.split(/[\p{Cc}\uFFFD]/u, 1);
    return looksGenerated(readable) || (isInUse && value.length >= MIN_SECRET_CHARS);
  };
  return [...keysIn(text).filter(({ certain }) => certain), ...labelledIn(text).filter(isReal)];
}

/** Of several on one line, the earliest in `found` names it. */
function byLine(text: string, found: Found[]): Finding[] {
  const lines = new Map<number, { kind: string; rank: number }>();
  let line = 1;
  let lineEnd = text.indexOf('\n');
  for (const [rank, { start, kind }] of [...found.entries()].sort(([, a], [, b]) => a.start - b.start)) {
    for (; lineEnd >= 0 && lineEnd < start; line++) lineEnd = text.indexOf('\n', lineEnd + 1);
    if (rank < (lines.get(line)?.rank ?? Infinity)) lines.set(line, { kind, rank });
  }
  return [...lines].map(([number, { kind }]) => ({ line: number, kind }));
}
