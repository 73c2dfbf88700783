// The commands that look after an installation, on its own machine and with its settings.
import { open } from 'node:fs/promises';
import { resolve } from 'node:path';
import type { Readable } from 'node:stream';
import { messageOf } from '@/lib/protocol/errors';
import { requireSoundSqlite } from '@/server/db/sqlite-addon';
import {
  BadBackup,
  examine,
  type Manifest,
  restore as restoreInto,
  saveBackup,
  sendBackup,
  type Upkeep,
  upkeepOfServer,
  upkeepWithoutServer,
} from '@/server/features/operations';
import { readSettings, type Settings } from '@/server/platform/settings';
import { EXIT, Failure } from './exit';
import { print, printable, tell } from './terminal';

const STANDARD_STREAM = '-';

const count = (number: number, noun: string): string => `${number} ${noun}${number === 1 ? '' : 's'}`;

function settingsHere(): Settings {
  requireSoundSqlite();
  return readSettings(process.env, process.cwd());
}

async function upkeep(settings: Settings): Promise<Upkeep> {
  return (await upkeepOfServer(settings.dataDir)) ?? upkeepWithoutServer(settings);
}

/** The first signal lets the command clear up, and a second ends it at once. */
function interruption(): AbortSignal {
  const control = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM'] as const)
    process.once(name, () => control.abort(new Failure(EXIT[name], 'Interrupted.')));
  return control.signal;
}

function tellGaps({ missing, warnings }: Manifest): void {
  for (const { sessionId, text } of warnings) tell(`Files of session ${sessionId} were left out:\n${text}`);
  for (const { sessionId, text } of missing)
    tell(`The workspace of session ${sessionId} is missing: ${text}`);
}

export async function backup(file: string): Promise<void> {
  const piped = file === STANDARD_STREAM;
  if (piped && process.stdout.isTTY)
    throw new Failure(EXIT.usage, 'Redirect the backup to a file or a program.');
  const settings = settingsHere();
  const { backUp } = await upkeep(settings);
  const manifest = piped
    ? await sendBackup(backUp, process.stdout, interruption())
    : await saveBackup(backUp, resolve(file), interruption());
  tellGaps(manifest);
  const saved = `Saved ${settings.dataDir}, with ${count(manifest.sessions, 'session')}${piped ? '' : `, to ${file}`}.`;
  if (manifest.missing.length === 0) return (piped ? tell : print)(saved);
  const lack = `The backup lacks ${count(manifest.missing.length, 'workspace')}`;
  throw new Failure(EXIT.failed, `${saved} ${lack}: mend the cause, and make another. See berth doctor.`);
}

async function opened(file: string): Promise<Readable> {
  if (file === STANDARD_STREAM) return process.stdin;
  try {
    const handle = await open(file);
    if ((await handle.stat()).isDirectory()) throw new Error('it is a folder');
    return handle.createReadStream();
  } catch (cause) {
    throw new Error(`${file} cannot be read: ${messageOf(cause)}. Name a file that berth backup made.`);
  }
}

export async function restore(file: string): Promise<void> {
  const { dataDir, retentionDays } = settingsHere();
  const { label, manifest } = await restoreInto(await opened(file), dataDir, interruption()).catch(
    (error: unknown) => {
      if (!(error instanceof BadBackup)) throw error;
      const name = file === STANDARD_STREAM ? 'on standard input' : file;
      throw new Error(`The backup ${name} ${error.message}. Nothing was changed. ${error.remedy}`);
    },
  );
  tellGaps(manifest);
  if (retentionDays !== undefined)
    tell(
      `With BERTH_RETENTION_DAYS set, the next start deletes or archives sessions quiet for ${count(retentionDays, 'day')}.`,
    );
  print(
    `Restored the backup of ${label.createdAt}, with ${count(manifest.sessions, 'session')}, into ${dataDir}.`,
  );
}

export async function resetPassword(email: string): Promise<void> {
  const { url, expiresAt } = await (await upkeep(settingsHere())).passwordLink(email);
  tell(`With Berth running, open this link to choose a password. It works once, until ${expiresAt}.`);
  print(url);
}

export async function doctor(): Promise<void> {
  let failures = 0;
  for await (const { check, outcome, text } of examine(settingsHere(), tell, interruption())) {
    if (outcome === 'FAIL') failures++;
    const head = `${outcome.padEnd(6)}${check.padEnd(13)}`;
    print(head + printable(text).replaceAll('\n', `\n${' '.repeat(head.length)}`));
  }
  if (failures > 0) throw new Failure(EXIT.failed, `${count(failures, 'check')} failed.`);
}
