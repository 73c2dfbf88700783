// A call that names a `.env` file can print it in any form, so its output is withheld.
// Where the file is shown as it is written, the names of its variables stay.
import { textOf } from '@/lib/protocol/content';
import { REDACTED } from '@/lib/protocol/shares';
import type { ToolDetails } from '@/lib/protocol/tool-details';
import { stringsIn } from '@/lib/text/strings-in';
import type { ToolItem } from '@/lib/transcript/items';
import { learnEnvFile, namesEnvFile, namesOnly } from '@/server/secrets/env-files';
import type { Redactor } from '@/server/secrets/redactor';
import { mapJson } from '@/server/secrets/text-fields';

/** The fields that say what a call works on. A README that only speaks of `.env` is in none of them. */
const TARGETS = /^(?:command|cmd|code|glob|uri|file|filename|source|\w*paths?)$/i;

function fieldsOf({ input }: ToolItem): [string, unknown][] {
  return typeof input === 'object' && input !== null ? Object.entries(input) : [];
}

function touchesEnvFile(call: ToolItem): boolean {
  const details = call.result?.details;
  const targets = fieldsOf(call).flatMap(([name, value]) => (TARGETS.test(name) ? stringsIn(value) : []));
  // This path has its symlinks resolved.
  return [...targets, details && 'path' in details ? details.path : ''].some(namesEnvFile);
}

function isContent(field: string): boolean {
  return /^(?:content|edits|old_string|new_string)$/.test(field);
}

export function learnFromCall(redactor: Redactor, call: ToolItem): void {
  if (!touchesEnvFile(call)) return;
  const { content = [], details } = call.result ?? {};
  const written = fieldsOf(call).flatMap(([name, value]) => (isContent(name) ? stringsIn(value) : []));
  const changed = details?.kind === 'diff' ? details.hunks.flatMap(({ lines }) => lines) : [];
  for (const text of [textOf(content), ...written, ...changed]) learnEnvFile(redactor, text);
}

export function withoutEnvContents(call: ToolItem): ToolItem {
  if (!touchesEnvFile(call)) return call;
  const { result } = call;
  const fields = fieldsOf(call).map(([name, value]) => [
    name,
    isContent(name) ? mapJson(value, namesOnly, (key) => key) : value,
  ]);
  return {
    ...call,
    input: Object.fromEntries(fields),
    result: result && {
      ...result,
      content: [{ type: 'text', text: maskedOutput(call, textOf(result.content)) }],
      details: maskedDetails(result.details),
    },
  };
}

function maskedOutput({ result, decision }: ToolItem, output: string): string {
  const kind = result?.details?.kind;
  // What Berth says of a change, or of a call that it refused, holds nothing of the file.
  if (kind === 'diff' || decision?.outcome === 'deny') return output;
  return kind === 'read'
    ? namesOnly(output)
    : `${REDACTED} This call names a .env file, so its output is left out.`;
}

function maskedDetails(details: ToolDetails | undefined): ToolDetails | undefined {
  if (details?.kind !== 'diff') return details;
  const masked = (line: string): string =>
    line.startsWith('\\') ? line : line.charAt(0) + namesOnly(line.slice(1));
  return { ...details, hunks: details.hunks.map((hunk) => ({ ...hunk, lines: hunk.lines.map(masked) })) };
}
