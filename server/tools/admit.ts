import { isDeepStrictEqual } from 'node:util';
import { resolvePaths } from '@/lib/executor/files';
import type { Decision, JudgedCall } from '@/lib/protocol/permissions';
import { isFileNeed, needsOf } from '@/server/permissions/call-needs';
import { touchesOf } from '@/server/permissions/call-touches';
import { readAsked, readDenied } from '@/server/permissions/judge';
import { trustsGitToRead } from '@/server/permissions/verdict';
import { EVERYTHING } from './file-views';
import { closedAround, locate, type Location } from './locate';
import { type AgentSandbox, type ToolContext, ToolFailure } from './tool';
import type { Review, ToolRunner, ValidCall } from './tool-runner';

const MAX_STORED_FIELD_CHARS = 2000;

export interface ReviewedCall extends ValidCall, Pick<Review, 'opinion'> {
  /** Where its path was found to lead just now. */
  located?: Promise<Location | undefined>;
}

export interface Admission {
  context: ToolContext;
  paths: string[];
  judged: JudgedCall;
  decision: Decision;
  refusal?: string;
}

/** A call as rules see it. It is stored, so it carries what its tool declares only where its name does not tell. */
export function asJudged({ tool, input }: ValidCall, cwd: string): JudgedCall {
  const touches = tool.touches(input);
  const call = { tool: tool.name, input, cwd, remote: 'remote' in touches ? touches.remote : undefined };
  return isDeepStrictEqual(touchesOf(call), touches) ? call : { ...call, touches };
}

/** All that comes before a call starts: where its paths lead, whether it may run, and a person's word on it. */
export async function admit(
  reviewed: ReviewedCall,
  replyCallIds: readonly string[],
  runner: ToolRunner,
  signal: AbortSignal,
): Promise<Admission> {
  const { callId, tool, input, opinion } = reviewed;
  const { sessionId, agentId, sandbox, root, gate } = runner;
  const { cwd, seen, views } = runner.state;
  const show = (text: string): void => runner.show(callId, text);
  const context: ToolContext = {
    sessionId,
    agentId,
    callId,
    sandbox,
    root,
    cwd,
    path: root,
    seen,
    unseen: [EVERYTHING],
    hidden: { patterns: [] },
    signal,
    show,
  };
  const touches = tool.touches(input);
  const written = asJudged(reviewed, cwd);
  let { located } = reviewed;
  let paths: string[] = [];
  let links: JudgedCall['links'];

  const { call, rules, decision, refusal } = await gate.permit(
    {
      callId,
      opinion,
      async call({ allow, ask, deny }) {
        const location = await (located ?? locate(reviewed, runner, signal));
        located = undefined;
        // Rules and hooks go by the input, so it must name the place that is used.
        if (location?.corrected)
          throw new ToolFailure(`The path now means ${location.written}. Nothing was done.`);
        if (location) {
          context.path = location.resolved;
          if (views && 'writes' in touches) context.unseen = views.unseen(location.resolved, replyCallIds);
          context.hidden.link =
            location.written === location.resolved
              ? undefined
              : { written: location.written, resolved: location.resolved };
          paths = [...new Set([location.written, location.resolved])];
          links = linksBetween([location.written], [location.resolved]);
          return { ...written, links };
        }
        // Following a command's paths costs a round trip, which is saved where no path could matter.
        const pathsMatter =
          gate.policy.mode === 'acceptEdits' ||
          [...allow, ...ask, ...deny].some(({ reach }) => reach.kind === 'path');
        links = pathsMatter ? await followLinks(written, context) : undefined;
        return { ...written, links };
      },
      async request(card) {
        // A change that cannot be previewed fails here, so nobody is asked to approve what they cannot see.
        const preview = await tool.preview?.(input, context);
        const privateHost = await tool.privateHost?.(input);
        return {
          kind: 'tool',
          callId,
          ...written,
          links,
          path: paths.at(-1),
          privateHost,
          ...preview,
          ...card,
        };
      },
    },
    signal,
  );

  context.hidden.patterns = [...readDenied(rules), ...closedAround(context.path)];
  if (decision.mode !== 'bypassPermissions') context.unapproved = readAsked(rules, paths);
  if (trustsGitToRead(() => needsOf(call), decision.mode)) context.sandbox = withoutBareRepositories(sandbox);
  const shown = decision.by === 'person' && refusal === undefined ? gate.cardShownFor(callId) : undefined;
  context.approved = shown;
  if (shown?.path !== undefined && shown.path !== paths.at(-1)) {
    throw new ToolFailure(
      `This was approved for ${shown.path}, but the path now leads to ${context.path}. Nothing was done.`,
    );
  }
  if (tool.ask && refusal === undefined) {
    const asking = tool.ask(input, context);
    // An answer may be what led to this mode, so one that was given before a restart still counts.
    if (gate.policy.mode === 'dontAsk' && !gate.hasAsked(asking)) {
      throw new ToolFailure('This session runs unattended, so nobody can answer. Use your own judgement.');
    }
    context.answered = await gate.ask(asking, signal);
  }
  return { context, paths, judged: { ...call, input: judgedFields(input) }, decision, refusal };
}

/** This variable leaves a project's own `GIT_CONFIG_COUNT` alone, and wins over it. */
function withoutBareRepositories(sandbox: AgentSandbox): AgentSandbox {
  return {
    ...sandbox,
    async placeCommand(onWait, signal) {
      const place = await sandbox.placeCommand(onWait, signal);
      const settings = [place.env?.GIT_CONFIG_PARAMETERS, "'safe.bareRepository=explicit'"];
      return { ...place, env: { ...place.env, GIT_CONFIG_PARAMETERS: settings.filter(Boolean).join(' ') } };
    },
  };
}

async function followLinks(call: JudgedCall, { sandbox, signal }: ToolContext): Promise<JudgedCall['links']> {
  const known = needsOf(call)
    .filter(isFileNeed)
    .filter(({ certainty }) => certainty !== 'unknown');
  const written = [...new Set(known.flatMap((need) => need.paths))];
  if (written.length === 0) return undefined;
  const { paths } = await sandbox.call(resolvePaths, { paths: written }, { signal });
  return linksBetween(written, paths);
}

function linksBetween(written: string[], resolved: string[]): JudgedCall['links'] {
  const links = written
    .map((path, index) => [path, resolved[index] ?? path])
    .filter(([from, to]) => from !== to);
  return links.length > 0 ? Object.fromEntries(links) : undefined;
}

/** Enough of an input to judge the call again, without the file contents that the reply already holds. */
function judgedFields(input: unknown): Record<string, unknown> {
  const fields = Object.entries(input ?? {}).filter(([name, value]) => {
    if (['content', 'old_string', 'new_string', 'new_source'].includes(name)) return false;
    return (
      name === 'command' || (typeof value !== 'object' && String(value).length <= MAX_STORED_FIELD_CHARS)
    );
  });
  return Object.fromEntries(fields);
}
