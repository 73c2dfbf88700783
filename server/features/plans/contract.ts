// What an approved plan means for publishing: its paths bound a push, and a pull request quotes it.
import type { Author } from '@/lib/protocol/accounts';
import type { PushedFile, PushObstacle } from '@/lib/protocol/publishing';
import { cutLine, cutMiddle } from '@/lib/text/cut';
import { coveredBy } from '@/lib/text/plan-paths';
import type { SessionRow } from '@/server/db/sessions';
import type { Core } from '@/server/feature';
import { findPullRequest, forgeClient, forgeOf } from '@/server/features/forge';
import { asCode, inertMarkdown } from '@/server/platform/inert-markdown';
import { scannerFor } from '@/server/secrets/scanner';
import { plural } from '@/server/tools/wording';
import { approvedPaths, asLastApproved, readPlan, type Version } from './plan';
import { approvers, quorumOf } from './tally';

const NAMED_FILES = 50;
const MAX_PATH_CHARS = 300;
const MAX_QUOTED_CHARS = 10_000;

/** One a line. A name that could pass for two, or for another, is quoted. */
export function listed(paths: readonly string[], most = NAMED_FILES): string {
  const lines = paths.slice(0, most).map((path) => {
    const escaped = path.replaceAll(
      /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu,
      (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`,
    );
    return cutLine(escaped === path && path === path.trim() ? path : `"${escaped}"`, MAX_PATH_CHARS);
  });
  return [...lines, ...(paths.length > most ? [`and ${paths.length - most} more`] : [])].join('\n');
}

interface Contract {
  obstacleToPush(session: SessionRow, files: PushedFile[]): PushObstacle | undefined;
  sections: { plan(pushed: { session: SessionRow }): Promise<string | undefined> };
  afterPush(pushed: { session: SessionRow }): Promise<void>;
  afterOpening(opened: { session: SessionRow; existed: boolean }): Promise<void> | undefined;
}

/** For publishing's hooks. The files come from the bundle and the paths from the log, so the sandbox has no say. */
export function planContract(core: Core): Contract {
  return {
    obstacleToPush(session, files) {
      const paths = approvedPaths(readPlan(core.database, session.id));
      if (!paths) return undefined;
      const covers = coveredBy(paths);
      // A later commit that takes a change back has reverted it.
      const outside = files.flatMap(({ path, inHistoryOnly }) => (inHistoryOnly || covers(path) ? [] : path));
      if (outside.length === 0) return undefined;
      return {
        code: 'outside_plan',
        message:
          `The approved plan does not cover ${plural(outside.length, 'changed file')}:\n${listed(outside)}\n` +
          'Revert those changes and commit, or ask the reviewers for wider paths.',
        paths: outside.slice(0, NAMED_FILES),
      };
    },
    sections: { plan: async ({ session }) => (await sectionOf(core, session))?.text },
    afterPush: ({ session }) => tellPullRequest(core, session),
    afterOpening: ({ session, existed }) => (existed ? tellPullRequest(core, session) : undefined),
  };
}

async function sectionOf(
  core: Core,
  session: SessionRow,
): Promise<{ version: number; text: string } | undefined> {
  const plan = asLastApproved(readPlan(core.database, session.id));
  const version = plan.versions.at(-1);
  if (!version) return undefined;
  const scanner = scannerFor(core, session.projectId);
  // Before the text is escaped and cut, which could hide a secret from the scanner.
  const text = await scanner.redact(version.text);
  const people = approvers(plan, quorumOf(core.database, session, plan));
  return {
    version: version.planVersion,
    text: await scanner.redact(planSection({ ...version, text }, people)),
  };
}

/** A description is its author's, so a plan that was approved after it was written comes as a comment, once. */
async function tellPullRequest(core: Core, session: SessionRow): Promise<void> {
  const request = findPullRequest(core.database, session.id);
  const section = request && (await sectionOf(core, session));
  const forge = section && forgeOf(core, session.projectId);
  if (!request || !section || !forge?.token) return;
  const client = forgeClient(core, session.projectId, forge);
  const { state, body } = await client.pull(request.number);
  const hasIt = body.includes(session.id) && body.includes(approvalOf(section.version));
  if (state !== 'open' || hasIt) return;
  const target = { kind: 'pull', number: request.number } as const;
  const key = `plan-${session.id}-${section.version}`;
  if (!(await client.findPosted(target, key))) await client.comment(target, section.text, key);
}

const approvalOf = (version: number): string => `Version ${version}, approved in Berth`;

/** The agent's words stay inside a quotation, so that they cannot pass for Berth's own, such as a proof. */
export function planSection(
  { planVersion, text, paths }: Pick<Version, 'planVersion' | 'text' | 'paths'>,
  people: Author[],
): string {
  const names = new Intl.ListFormat('en-GB').format(people.map(({ name }) => asCode(name)));
  const quoted = inertMarkdown(cutMiddle(text, MAX_QUOTED_CHARS, 'the session has the rest'));
  return [
    '## Plan',
    `${approvalOf(planVersion)}${names && ` by ${names}`}.`,
    paths ? `It covers ${paths.map(asCode).join(', ')}.` : 'It names no paths, so it covers every file.',
    quoted.replaceAll(/^|(?<=[\r\n])/g, '> '),
  ].join('\n\n');
}
