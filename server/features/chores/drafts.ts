// The chores that a person asks for.
import { runCommand } from '@/lib/executor/commands';
import type { DraftKind } from '@/lib/protocol/chores';
import { isToolCall, textOf } from '@/lib/protocol/content';
import { messageOf } from '@/lib/protocol/errors';
import { MAIN_AGENT, type SessionEvent } from '@/lib/protocol/events';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { cutMiddle } from '@/lib/text/cut';
import { conversationEvents } from '@/server/db/rewinds';
import type { Core } from '@/server/feature';
import { readDenied } from '@/server/permissions/judge';
import { newId } from '@/server/platform/ids';
import { Refusal } from '@/server/platform/refusal';
import type { Session } from '@/server/session/session';
import { doChore } from './chore';

const GIT_LIMIT_MS = 30_000;

const HISTORY = `git log -n 60 --no-merges --date=short --format='%h %ad %an: %s%n%w(0,2,2)%b' --shortstat 2>/dev/null || true`;

// An index of its own shows untracked files too, and leaves the person's as it is.
const CHANGES = `
set -e
scratch=$(mktemp -d); trap 'rm -rf "$scratch"' EXIT
cp "$(git rev-parse --git-path index)" "$scratch/index" 2>/dev/null || true
export GIT_INDEX_FILE="$scratch/index"
git add --all --intent-to-add
base=$(git rev-parse --quiet --verify HEAD || git hash-object -t tree /dev/null)
if git diff --quiet "$base"; then exit; fi
echo 'Recent subjects:'; git log -n 8 --format=%s 2>/dev/null || true
echo; git diff --no-ext-diff --no-textconv --stat=120 $WITH_TEXT "$base"
`;

export type DraftServices = Pick<Core, 'database' | 'models' | 'ruleBook'>;

const NOTHING: Record<DraftKind, string> = {
  'conversation-recap': 'There is no conversation to recap yet.',
  'history-recap': 'The repository has no commits yet.',
  'commit-message': 'There are no uncommitted changes to describe.',
};

export async function writeDraft(
  services: DraftServices,
  session: Session,
  kind: DraftKind,
  signal: AbortSignal,
): Promise<string> {
  session.authority.requireOwner();
  const material = await materialFor(services, session, kind, signal);
  if (material.trim() === '') throw new Refusal(409, 'nothing_to_draft', NOTHING[kind]);
  try {
    return await doChore(services.models, session, { name: kind, material }, signal);
  } catch (error) {
    throw new Refusal(503, 'chore_failed', messageOf(error));
  }
}

async function materialFor(
  { database, ruleBook }: DraftServices,
  session: Session,
  kind: DraftKind,
  signal: AbortSignal,
): Promise<string> {
  switch (kind) {
    case 'conversation-recap':
      return conversationEvents(database, session.id, ['message.delivered', 'model.replied'])
        .filter(({ agentId }) => agentId === MAIN_AGENT)
        .flatMap(linesOf)
        .join('\n');
    case 'history-recap':
      return git(session, HISTORY, {}, signal);
    case 'commit-message': {
      // Where rules keep some files from models, it gets no file's text.
      const guarded = readDenied(await ruleBook.rulesFor(session.row)).length > 0;
      return git(session, CHANGES, { WITH_TEXT: guarded ? '' : '--patch' }, signal);
    }
  }
}

function linesOf(event: SessionEvent): string[] {
  if (event.type === 'message.delivered' && event.content?.length !== 0) {
    return [`${event.source ?? event.author?.name ?? 'User'}: ${cutMiddle(event.text, 4000)}`];
  }
  if (event.type !== 'model.replied') return [];
  const said = textOf(event.content);
  const calls = event.content
    .filter(isToolCall)
    .map(({ name, input }) => `  ${name} ${cutMiddle(JSON.stringify(input), 160)}`);
  return [...(said ? [`Agent: ${cutMiddle(said, 4000)}`] : []), ...calls];
}

async function git(
  { workspace }: Session,
  command: string,
  env: Record<string, string>,
  cancel: AbortSignal,
): Promise<string> {
  const signal = AbortSignal.any([cancel, AbortSignal.timeout(GIT_LIMIT_MS)]);
  const { exitCode, output } = await workspace.call(
    runCommand,
    { id: newId(), command, cwd: WORKSPACE, env },
    { signal },
  );
  if (exitCode !== 0)
    throw new Refusal(409, 'git_failed', `git failed in the workspace: ${cutMiddle(output, 1000)}`);
  return output;
}
