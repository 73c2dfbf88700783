// What the tools that reach the forge have in common: for whom a call acts, and how its failures are told.
import { type Author, authorOf } from '@/lib/protocol/accounts';
import { asMaterial } from '@/lib/text/material';
import type { SessionRow } from '@/server/db/sessions';
import { findUser } from '@/server/db/users';
import type { Core } from '@/server/feature';
import { ForgeError } from '@/server/features/forge';
import type { PublishingService } from '@/server/features/publishing';
import { Refusal } from '@/server/platform/refusal';
import { scannerFor } from '@/server/secrets/scanner';
import { ToolFailure } from '@/server/tools/tool';
import type { PullRequests } from './pull-requests';

export interface ToolServices extends Core {
  pullRequests: PullRequests;
  publishing: PublishingService;
}

export interface Caller {
  session: SessionRow;
  person: Author;
}

/** Runs `work` for the person whose message the agent works on. That is not always the session's owner. */
export async function forCaller<Result>(
  services: ToolServices,
  sessionId: string,
  work: (caller: Caller) => Promise<Result>,
): Promise<Result> {
  const { authority, row } = services.sessions.get(sessionId);
  const personId = authority.requesterId ?? row.ownerId;
  const obstacle = authority.obstacle(personId);
  const user = findUser(services.database, personId);
  if (obstacle !== undefined || !user) throw new ToolFailure(obstacle ?? 'The person who asked is gone.');
  try {
    return await work({ session: row, person: authorOf(user) });
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    // It may quote the forge, or a hook on the remote.
    const said = await scannerFor(services, row.projectId).redact(error.message);
    throw new ToolFailure(`${adviceOn(error)}\n${asMaterial(said)}`);
  }
}

function adviceOn(error: Refusal): string {
  const fault = error instanceof ForgeError ? error.fault : undefined;
  if (fault === 'rate-limit')
    return 'The forge has refused for now. Do not try again in this turn; tell the user.';
  if (fault === 'bad-token' || error.code === 'link_lapsed' || error.code === 'credential_refused')
    return 'The login to the forge no longer works, which only a person can mend. Tell the user.';
  if (fault === 'unavailable') return 'The forge gave no answer. It is safe to make the same call again.';
  return 'This was refused:';
}
