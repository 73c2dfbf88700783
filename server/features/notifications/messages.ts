// What a webhook is told. Of a private session that is only whose it is, and that something happened.
import { MAIN_AGENT, type SessionEvent } from '@/lib/protocol/events';
import type { Notification } from '@/lib/protocol/notifications';
import { headOf } from '@/lib/text/cut';
import { eventsBetween, lastSeqOfTypes } from '@/server/db/events';
import { findProject } from '@/server/db/projects';
import { findSession } from '@/server/db/sessions';
import { findUser } from '@/server/db/users';
import { scannerFor } from '@/server/secrets/scanner';
import type { SecretStores } from '@/server/secrets/stored-secrets';
import type { DeliveryRow } from './tables';

const MAX_NAME_CHARS = 200;

/** Slack takes links and mentions from angle brackets, and wants no other character escaped. */
export function slackText(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}

/** Makes a name or a title fit to leave: one short line without secrets. */
function cleaner(stores: SecretStores, projectId: string): (text: string) => Promise<string> {
  const scanner = scannerFor(stores, projectId);
  return async (text) =>
    headOf((await scanner.redact(text)).replaceAll(/[\s\p{Cc}]+/gu, ' '), MAX_NAME_CHARS);
}

const WAITS = {
  tool: 'A call waits for approval',
  network: 'A connection waits for approval',
  question: 'The agent has a question',
};
const OUTCOMES = { approved: 'was approved', changes_requested: 'needs changes', rejected: 'was rejected' };

interface News extends Pick<Notification, 'type'>, Pick<Notification['data'], 'approval' | 'plan'> {
  /** Berth's own words alone. */
  headline: string;
}

function newsOf(event: SessionEvent): News | undefined {
  switch (event.type) {
    case 'approval.requested': {
      const { kind } = event.request;
      if (kind === 'plan') return undefined;
      return { type: event.type, headline: WAITS[kind], approval: { id: event.approvalId, kind } };
    }
    case 'plan.proposed': {
      const headline = event.widens ? 'Wider paths for a plan wait for review' : 'A plan waits for review';
      return { type: event.type, headline, plan: { version: event.planVersion } };
    }
    case 'plan.decided': {
      const { planVersion: version, outcome } = event;
      const headline = `Version ${version} of a plan ${OUTCOMES[outcome]}`;
      return { type: event.type, headline, plan: { version, outcome } };
    }
    case 'turn.ended':
      // Whoever stopped it knows.
      if (event.outcome === 'interrupted') return undefined;
      return event.outcome === 'error'
        ? { type: 'work.failed', headline: 'The work ended with an error' }
        : { type: 'work.finished', headline: 'The agent has finished' };
    default:
      return undefined;
  }
}

/** Not if the turn only carried out a command like `/clear`, or a team took up more work the moment it ended. */
function endedWork({ database }: SecretStores, { sessionId, seq }: DeliveryRow): boolean {
  const [next] = eventsBetween(database, sessionId, seq + 1, seq + 1);
  if (next?.type === 'team.rested' || (next?.type === 'task.changed' && !next.userId)) return false;
  const last = (type: 'model.replied' | 'turn.started'): number =>
    lastSeqOfTypes(database, sessionId, MAIN_AGENT, [type], seq) ?? 0;
  return last('model.replied') > last('turn.started');
}

/** Made anew for each attempt, since the session may have become private. Gives nothing if there is no news. */
export async function messageFor(
  stores: SecretStores,
  delivery: DeliveryRow,
): Promise<Notification | undefined> {
  const { database, settings } = stores;
  const { id, sessionId, seq } = delivery;
  const row = findSession(database, sessionId);
  const [event] = eventsBetween(database, sessionId, seq, seq);
  const news = event && newsOf(event);
  if (!row || !news || (news.type === 'work.finished' && !endedWork(stores, delivery))) return undefined;

  const { type, headline, ...details } = news;
  const clean = cleaner(stores, row.projectId);
  const project = { id: row.projectId, name: await clean(findProject(database, row.projectId)?.name ?? '') };
  const owner = { id: row.ownerId, name: await clean(findUser(database, row.ownerId)?.name ?? '') };
  const title = row.openToProject && row.title !== null ? await clean(row.title) : null;
  const url = `${settings.publicUrl}/sessions/${sessionId}`;
  const place = slackText(`${owner.name}’s session${title ? ` “${title}”` : ''} in ${project.name}`);
  const link = details.plan ? `<${url}/plan|Open the plan>` : `<${url}|Open the session>`;
  return {
    id,
    type,
    timestamp: event.at,
    text: `${headline}: ${place}. ${link}`,
    unfurl_links: false,
    data: { project, session: { id: sessionId, owner, title, url }, ...details },
  };
}

export async function testMessage(
  stores: SecretStores,
  id: string,
  projectId: string,
): Promise<Notification> {
  const name = await cleaner(stores, projectId)(findProject(stores.database, projectId)?.name ?? '');
  return {
    id,
    type: 'test',
    timestamp: new Date().toISOString(),
    text: `This is a test from Berth, for the project ${slackText(name)}.`,
    unfurl_links: false,
    data: { project: { id: projectId, name } },
  };
}
