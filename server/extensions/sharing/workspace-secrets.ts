// The secrets in a workspace's `.env` files.
import { z } from 'zod';
import { runCommand } from '@/lib/executor/commands';
import { messageOf } from '@/lib/protocol/errors';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { findArchiveNote } from '@/server/db/archive-notes';
import type { Database } from '@/server/db/database';
import { decodeText } from '@/server/platform/encoding';
import { newId } from '@/server/platform/ids';
import { Refusal } from '@/server/platform/refusal';
import type { Vault } from '@/server/platform/vault';
import { downloadFile } from '@/server/sandbox/download';
import type { Executor } from '@/server/sandbox/sandbox';
import { learnEnvFile, namesEnvFile } from '@/server/secrets/env-files';
import type { Redactor } from '@/server/secrets/redactor';
import type { Session } from '@/server/session/session';

const MAX_ENV_FILES = 100;
const MAX_ENV_BYTES = 128 * 1024;
const LIMIT_MS = 20_000;
const FIND = String.raw`find . -maxdepth 6 \( -name node_modules -o -name .git -o -name .venv \) -prune -o \
  \( -name '.env*' -o -name '*.env' \) -xtype f -print 2>/dev/null | head -n ${MAX_ENV_FILES + 1}`;

const envFiles = z.object({ texts: z.array(z.string()), warnings: z.array(z.string()) });
type EnvFiles = z.infer<typeof envFiles>;

/** A program can print what it loaded from these files without any call naming them. Gives warnings. */
export async function learnWorkspaceSecrets(
  { database, vault }: { database: Database; vault: Vault },
  redactor: Redactor,
  { row, workspace }: Session,
): Promise<string[]> {
  // The files cannot be read now, and the note may still be that of an earlier archive.
  if (row.archivedAt && row.checkedOut)
    throw new Refusal(409, 'busy', 'The session is being archived. Try again when that is done.');
  const note = row.archivedAt ? findArchiveNote(database, row.id) : undefined;
  const { texts, warnings } = note
    ? envFiles.parse(JSON.parse(vault.open(note.envFiles)))
    : await readEnvFiles(workspace);
  for (const text of texts) learnEnvFile(redactor, text);
  return warnings;
}

export async function readEnvFiles(workspace: Executor): Promise<EnvFiles> {
  const texts: string[] = [];
  const signal = AbortSignal.timeout(LIMIT_MS);
  const warnings: string[] = [];
  const warn = (what: string, error: unknown): void => {
    warnings.push(`${what} could not be searched for secrets. ${messageOf(error)}`);
  };
  try {
    const { output } = await workspace.call(
      runCommand,
      { id: newId(), command: FIND, cwd: WORKSPACE },
      { signal },
    );
    const paths = output.split('\n').filter(Boolean);
    if (paths.length > MAX_ENV_FILES)
      warn(`The .env files after the first ${MAX_ENV_FILES}`, 'They are too many.');
    for (const path of paths.slice(0, MAX_ENV_FILES).filter(namesEnvFile)) {
      await downloadFile(
        workspace,
        { path: WORKSPACE + path.slice(1), maxBytes: MAX_ENV_BYTES },
        signal,
      ).then(
        ({ bytes }) => void texts.push(decodeText(bytes)),
        (error: unknown) => warn(path.slice(2), error),
      );
    }
  } catch (error) {
    warn("The workspace's .env files", error);
  }
  return { texts, warnings };
}
