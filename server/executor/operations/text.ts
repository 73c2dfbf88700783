import { existsSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { OperationFailure } from '@/lib/executor/operation';
import { editText, MAX_EDIT_BYTES, readText, type TextChange, writeText } from '@/lib/executor/text';
import { explained } from '@/server/executor/failures';
import { hashOf, loadFile } from '@/server/executor/files/load';
import { changedSinceRead, checkExpectation, saveFile } from '@/server/executor/files/save';
import { type Handler, handle } from '@/server/executor/handler';
import { applyEdits } from '@/server/executor/text/apply-edits';
import { diffBetween } from '@/server/executor/text/differences';
import { asText, rewrite, type TextFile, textFile } from '@/server/executor/text/text-file';
import { detectEncoding, utf8 } from '@/server/platform/encoding';

const EMPTY = textFile(Buffer.alloc(0), utf8);

export const textHandlers: Handler[] = [
  handle(readText, ({ path, maxBytes }) =>
    explained(path, () => {
      const { bytes, text, codec } = asText(path, loadFile(path, maxBytes));
      return { text, hash: hashOf([bytes]), encoding: codec.name };
    }),
  ),

  handle(writeText, ({ path, expectedHash, recreate, dryRun }, call) =>
    explained(path, async () => {
      const content = await buffer(call.body);
      const expected = recreate && !existsSync(path) ? null : expectedHash;
      if (!existsSync(path)) checkExpectation(path, expected);
      const bytes = existsSync(path) ? loadExpected(path, expected) : EMPTY.bytes;
      const codec = detectEncoding(bytes);
      const before = codec ? textFile(bytes, codec) : EMPTY;
      const after = before.bytes.length === 0 ? textFile(content, utf8) : rewrite(before, content.toString());
      return dryRun ? unsaved(path, before, after) : saveChange(path, expected, before, after, call.signal);
    }),
  ),

  handle(editText, ({ path, expectedHash, edits, evenIfChanged, dryRun }, call) =>
    explained(path, async () => {
      const creating = edits[0]?.oldText === '' && !existsSync(path);
      const loose = evenIfChanged && expectedHash !== null;
      const before = creating
        ? EMPTY
        : asText(path, loose ? loadFile(path, MAX_EDIT_BYTES) : loadExpected(path, expectedHash));
      const baseHash = creating ? undefined : hashOf([before.bytes]);
      try {
        const { file, replacements } = applyEdits(before, edits);
        const change = dryRun
          ? unsaved(path, before, file)
          : await saveChange(path, baseHash ?? null, before, file, call.signal);
        return { ...change, replacements, baseHash };
      } catch (error) {
        const missed = error instanceof OperationFailure && error.code === 'no_match';
        if (!missed || creating || baseHash === expectedHash) throw error;
        throw new OperationFailure('no_match', `${changedSinceRead(path).message} ${error.message}`);
      }
    }),
  ),
];

export function loadExpected(path: string, expectedHash: string | null): Buffer {
  const bytes = loadFile(path, MAX_EDIT_BYTES);
  if (expectedHash === null) checkExpectation(path, null);
  if (hashOf([bytes]) !== expectedHash) throw changedSinceRead(path);
  return bytes;
}

function unsaved(path: string, before: TextFile, after: TextFile): TextChange {
  return {
    hash: hashOf([after.bytes]),
    created: !existsSync(path),
    diff: diffBetween(before.text, after.text),
  };
}

async function saveChange(
  path: string,
  expectedHash: string | null,
  before: TextFile,
  after: TextFile,
  signal: AbortSignal,
): Promise<TextChange> {
  const saved = await saveFile(path, [after.bytes], expectedHash, signal);
  return { ...saved, diff: diffBetween(before.text, after.text) };
}
