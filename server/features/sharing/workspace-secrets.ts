// The `.env` files behind a transcript. A program can print what it loaded from them without any call naming them,
// so nothing leaves unless they have been read.
import { z } from 'zod';
import { runCommand } from '@/lib/executor/commands';
import type { User } from '@/lib/protocol/accounts';
import { messageOf } from '@/lib/protocol/errors';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { findRights } from '@/server/auth/access';
import { findArchiveNote } from '@/server/db/archive-notes';
import type { Database } from '@/server/db/database';
import { eventsOfTypes } from '@/server/db/events';
import { findSession, type SessionRow } from '@/server/db/sessions';
import type { Core } from '@/server/feature';
import { decodeText } from '@/server/platform/encoding';
import { newId } from '@/server/platform/ids';
import { Refusal } from '@/server/platform/refusal';
import type { Vault } from '@/server/platform/vault';
import { downloadFile } from '@/server/sandbox/download';
import type { Executor } from '@/server/sandbox/sandbox';
import { namesEnvFile } from '@/server/secrets/env-files';
import { findInheritedEnvFiles, saveInheritedEnvFiles } from './queries';

const MAX_ENV_FILES = 100;
const MAX_ENV_BYTES = 128 * 1024;
const MAX_LISTING_CHARS = 1_000_000;
const REQUEST_LIMIT_MS = 20_000;
/** What is not read then cannot be had without a restore. */
const ARCHIVING_LIMIT_MS = 5 * 60_000;
const FIND = String.raw`find . -maxdepth 6 \( -name node_modules -o -name .git -o -name .venv \) -prune -o \
  \( -name '.env*' -o -name '*.env' \) -xtype f -print 2>/dev/null`;
/** It ends with 1 after a folder that is closed to it, and so to the session's programs too. */
const FIND_FINISHED: (number | null)[] = [0, 1];
const ORIGIN_DELETED =
  'The conversation before the fork is left out: its session has been deleted, and with it the .env files that redaction needs.';

/** `warnings` say what is missing from `texts`. */
const envFiles = z.object({ texts: z.array(z.string()), warnings: z.array(z.string()) });
type EnvFiles = z.infer<typeof envFiles>;

export type EnvFileServices = Pick<Core, 'database' | 'vault' | 'sessions'>;

const unread = (whose: string, cause: string): Refusal =>
  new Refusal(
    409,
    'env_files_unread',
    `The transcript cannot be redacted, because the .env files of ${whose} could not be searched for secrets. ${cause}`,
  );

const opened = (vault: Vault, sealed: string): EnvFiles => envFiles.parse(JSON.parse(vault.open(sealed)));

/** The session's own and its origins'. Refuses if any that still exist cannot be read. */
export async function envFilesBehind(
  services: EnvFileServices,
  sessionId: string,
  user: User,
  whose = 'this session',
): Promise<EnvFiles> {
  const own = await ownTexts(services, sessionId, whose);
  const { texts, warnings } = await ofOrigins(services, sessionId, user);
  return { texts: [...new Set([...own, ...texts])], warnings };
}

/** Gives the function that stores them for a fork. If they cannot be read now, its shares ask the origin. */
export async function envFilesForFork(
  services: EnvFileServices,
  sourceId: string,
  user: User,
): Promise<(forkId: string) => void> {
  const { database, vault } = services;
  const files = await envFilesBehind(services, sourceId, user).catch((error: unknown) => {
    if (error instanceof Refusal) return undefined;
    throw error;
  });
  return (forkId) => {
    if (files) saveInheritedEnvFiles(database, forkId, vault.seal(JSON.stringify(files)));
  };
}

async function ownTexts(
  { database, vault, sessions }: EnvFileServices,
  sessionId: string,
  whose: string,
): Promise<string[]> {
  const { row, workspace } = sessions.get(sessionId);
  if (!row.archivedAt) {
    const { texts, warnings } = await readEnvFiles(workspace, REQUEST_LIMIT_MS);
    if (warnings.length > 0) throw unread(whose, warnings.join(' '));
    return texts;
  }
  // The files cannot be read now, and the note may still be that of an earlier archive.
  if (row.checkedOut)
    throw new Refusal(409, 'busy', 'The session is being archived. Try again when that is done.');
  const note = findArchiveNote(database, sessionId);
  const files = note && opened(vault, note.envFiles);
  if (!files || files.warnings.length > 0)
    throw unread(whose, 'They were not read when it was archived. Restore it first.');
  return files.texts;
}

/** Oldest first. */
function forksIn(database: Database, sessionId: string): { seq: number; origin?: SessionRow }[] {
  return eventsOfTypes(database, sessionId, ['session.forked']).flatMap((event) =>
    event.type === 'session.forked'
      ? [{ seq: event.seq, origin: findSession(database, event.sessionId) }]
      : [],
  );
}

/** The part of a log that cannot be redacted, for want of a deleted origin's files, and so may not leave. */
export function withheldPart(
  database: Database,
  sessionId: string,
  { warnings }: EnvFiles,
): { upTo: number; why: string } | undefined {
  if (warnings.length === 0) return undefined;
  const orphaned = forksIn(database, sessionId).findLast(({ origin }) => !origin);
  return { upTo: orphaned?.seq ?? Infinity, why: ORIGIN_DELETED };
}

async function ofOrigins(services: EnvFileServices, sessionId: string, user: User): Promise<EnvFiles> {
  const { database, vault } = services;
  const inherited = findInheritedEnvFiles(database, sessionId);
  if (inherited) return opened(vault, inherited);

  const origins = forksIn(database, sessionId).map(({ origin }) => origin);
  // The nearest one knows of those before it.
  const nearest = origins.findLast((origin) => origin !== undefined);
  const gaps = origins.length > 0 && !origins.at(-1) ? [ORIGIN_DELETED] : [];
  if (!nearest) return { texts: [], warnings: gaps };
  const whose = 'a session that this was forked from';
  // A preview would otherwise confirm guesses at files that this person may not read.
  if (!findRights(database, user, nearest))
    throw unread(whose, 'That session is closed to you. Its owner can open it to the project.');
  const { texts, warnings } = await envFilesBehind(services, nearest.id, user, whose);
  return { texts, warnings: [...new Set([...gaps, ...warnings])] };
}

export async function readEnvFiles(workspace: Executor, limitMs = ARCHIVING_LIMIT_MS): Promise<EnvFiles> {
  const signal = AbortSignal.timeout(limitMs);
  const texts: string[] = [];
  let place = '';
  try {
    for (const path of await listEnvFiles(workspace, signal)) {
      place = `${path}: `;
      const input = { path: `${WORKSPACE}/${path}`, maxBytes: MAX_ENV_BYTES };
      texts.push(decodeText((await downloadFile(workspace, input, signal)).bytes));
    }
    return { texts, warnings: [] };
  } catch (error) {
    const cause = signal.aborted
      ? `Its sandbox did not give them within ${limitMs / 1000} s. Try again once that has started and is not busy.`
      : place + messageOf(error);
    return { texts, warnings: [cause] };
  }
}

async function listEnvFiles(workspace: Executor, signal: AbortSignal): Promise<string[]> {
  const { exitCode, output } = await workspace.call(
    runCommand,
    { id: newId(), command: FIND, cwd: WORKSPACE, maxChars: MAX_LISTING_CHARS },
    { signal },
  );
  if (!FIND_FINISHED.includes(exitCode)) throw new Error('The search for them did not finish. Try again.');
  const paths = output.split('\n').filter((line) => line.startsWith('./') && namesEnvFile(line));
  if (paths.length > MAX_ENV_FILES)
    throw new Error(`There are more than ${MAX_ENV_FILES} of them. Remove those that are not needed.`);
  return paths.map((path) => path.slice(2));
}
