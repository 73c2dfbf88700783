import type { Author } from '@/lib/protocol/accounts';
import type { WrittenInstructions } from '@/lib/protocol/knowledge';
import { recordAudit } from '@/server/db/audit';
import { type Database, upsert } from '@/server/db/database';
import { finder } from '@/server/db/prepared';
import { Refusal } from '@/server/platform/refusal';
import { hashOf, type Instruction } from './instruction';
import { instructions } from './tables';

export function readWritten(database: Database, userId?: string): WrittenInstructions {
  const text = findInstructions(database, userId);
  return { text, version: hashOf(text).slice(0, 16) };
}

/** Changes those of `owner`, or without one the organisation's. */
export function changeWritten(
  database: Database,
  change: { text: string; version?: string },
  person: Author,
  owner?: Author,
): WrittenInstructions {
  const before = readWritten(database, owner?.id);
  const text = change.text.replace(/\r\n?/g, '\n').toWellFormed().trim();
  if (text === before.text) return before;
  if (change.version !== undefined && change.version !== before.version) {
    throw new Refusal(409, 'instructions_changed', 'Someone changed these instructions after you read them.');
  }
  database.transaction(() => {
    saveInstructions(database, owner?.id, text);
    if (owner?.id === person.id) return;
    recordAudit(database, {
      category: 'settings',
      action: 'instructions.changed',
      subject: owner ? `${owner.name}'s instructions` : "The organisation's instructions",
      person,
      details: { before: before.text, after: text },
    });
  });
  return readWritten(database, owner?.id);
}

/** Both layers, also where one is empty. */
export function writtenFor(database: Database, userId: string): Instruction[] {
  return [
    { layer: 'organisation', text: findInstructions(database) },
    { layer: 'user', text: findInstructions(database, userId) },
  ];
}

const ORGANISATION = 'organisation';

const ofOwner = finder(instructions, instructions.owner);

/** A user's, or without one the organisation's. */
function findInstructions(database: Database, userId?: string): string {
  return ofOwner(database, userId ?? ORGANISATION)?.text ?? '';
}

function saveInstructions(database: Database, userId: string | undefined, text: string): void {
  upsert(database, instructions, { owner: userId ?? ORGANISATION, userId, text });
}
