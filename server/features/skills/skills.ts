import { textOf } from '@/lib/protocol/content';
import { type EventPayload, MAIN_AGENT } from '@/lib/protocol/events';
import { type SessionKnowledge, type SkillSummary, skillSummary } from '@/lib/protocol/knowledge';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { cutMiddle } from '@/lib/text/cut';
import type { Database } from '@/server/db/database';
import { eventsOfTypes, lastSeqOfTypes } from '@/server/db/events';
import { eventsSinceReplaced } from '@/server/db/rewinds';
import type { SessionRow } from '@/server/db/sessions';
import { warnOnce } from '@/server/log/warn-once';
import type { Rule } from '@/server/permissions/rules/rule';
import type { Offer, Trust } from '@/server/permissions/trust';
import { newId } from '@/server/platform/ids';
import type { AgentFiles } from '@/server/session/agent-files/agent-files';
import { importsIn, looksLikeFile } from '@/server/session/agent-files/markup';
import type { AgentPlace } from '@/server/session/extension';
import type { Session } from '@/server/session/session';
import { runSideCall } from '@/server/session/side-call';
import { bash } from '@/server/tools/bash';
import { ToolFailure } from '@/server/tools/tool';
import { catalogueOf, folderOf, type Skill } from './catalogue';
import { substitute } from './substitute';

export const MAX_SKILL_CHARS = 120_000;
const HINTED_ARGUMENT = /\[[^\]]*\]|<[^>]*>|[^\s|,]+/g;
const WHY_NOT_ASK = "it needs approval, and a skill's own commands never ask";

export interface Expansion {
  /** What the model gets. */
  text: string;
  /** Store them with the text: they bring the skill's grants into force. */
  events: EventPayload[];
}

/** A skill's command was refused or failed. The message names both, and suits people and the model alike. */
class ExpansionFailure extends ToolFailure {}

/** The skills and commands of each session's repository, and what they grant. */
export class Skills {
  constructor(
    private readonly database: Database,
    private readonly files: AgentFiles,
    private readonly trust: Trust,
  ) {
    trust.addSource(async (projectId) =>
      (await this.#onDefaultBranch(projectId)).filter(({ grants }) => grants.length > 0).map(offerOf),
    );
  }

  async of(session: SessionRow): Promise<Skill[]> {
    return (await catalogueOf(this.files.ofSession(session))).skills;
  }

  /** As `of`, and tells people once of the files that are broken. */
  async load({ row, log }: Session): Promise<Skill[]> {
    const { skills, warnings } = await catalogueOf(this.files.ofSession(row));
    warnOnce(this.database, log, warnings);
    return skills;
  }

  /** What a person can invoke as `/name`. */
  async invocable(session: SessionRow): Promise<SkillSummary[]> {
    return (await this.of(session))
      .filter(({ forPeople }) => forPeople)
      .map((skill) => skillSummary.parse(skill));
  }

  /** For people to see. A summary or /clear takes a skill's text out of the history. */
  async overview(session: SessionRow): Promise<SessionKnowledge['skills']> {
    const events = eventsSinceReplaced(this.database, session.id, MAIN_AGENT, 'skill.invoked');
    const loaded = events.map(({ name }) => name);
    const described = (await this.of(session)).map(async (skill) => ({
      ...skillSummary.parse(skill),
      loaded: loaded.includes(skill.name),
      untrusted: await this.#awaitsTrust(session, skill),
    }));
    return Promise.all(described);
  }

  /** Expands a person's `/name args`, or gives nothing for an unknown name. May throw an `ExpansionFailure`. */
  async invoke(
    name: string,
    args: string,
    place: AgentPlace,
    signal: AbortSignal,
  ): Promise<Expansion | undefined> {
    const skill = (await this.load(place.session)).find((known) => known.forPeople && known.name === name);
    return skill && this.#expand(skill, args, place, signal);
  }

  /** For the agent's own call. Only a person's message has its `@file` mentions attached. */
  async expand(skill: Skill, args: string, place: AgentPlace, signal: AbortSignal): Promise<Expansion> {
    const unattached = importsIn(skill.body)
      .map((spellings) => spellings.at(-1) ?? '')
      .filter(looksLikeFile)
      .map(
        (file) =>
          `@${file} is not attached when the agent loads the skill, so it has to read that file itself`,
      );
    return this.#expand({ ...skill, omissions: [...unattached, ...skill.omissions] }, args, place, signal);
  }

  async #expand(skill: Skill, args: string, place: AgentPlace, signal: AbortSignal): Promise<Expansion> {
    const { session } = place;
    const { name, path, kind } = skill;
    const folder = folderOf(skill);
    const variables = {
      CLAUDE_SKILL_DIR: folder,
      CLAUDE_PROJECT_DIR: WORKSPACE,
      CLAUDE_SESSION_ID: session.id,
    };
    const gate = place.gate.withoutAsking(WHY_NOT_ASK);
    gate.borrow(() => this.#grantsOf(session.row, [skill]));
    warnOnce(
      this.database,
      session.log,
      skill.omissions.map((omission) => `${path}: ${omission}.`),
    );
    if (await this.#awaitsTrust(session.row, skill)) {
      warnOnce(this.database, session.log, [
        `${path}: its allowed-tools grant nothing until a maintainer trusts them, as they are on the default branch.`,
      ]);
    }

    let body = '';
    for (const piece of substitute(skill.body, {
      args: args.trim(),
      names: skill.argumentNames,
      hinted: skill.argumentHint?.match(HINTED_ARGUMENT)?.length,
      variables,
    })) {
      if (typeof piece === 'string') {
        body += piece;
        continue;
      }
      const { output, failed } = await runInlineCommand(piece.command, { ...place, gate }, signal);
      if (failed)
        throw new ExpansionFailure(
          `${path} was not loaded, because its command \`${piece.command}\` did not succeed:\n${output}`,
        );
      body += output;
    }
    const text =
      kind === 'skill'
        ? `The skill \`${name}\` is loaded. Its files are in ${folder}, and its relative paths start there.\n\n${body}`
        : body;
    return {
      text: cutMiddle(text, MAX_SKILL_CHARS, `the middle is cut; ${path} has it all`),
      events: [{ type: 'skill.invoked', name, path }],
    };
  }

  /** The rules of the skills that were invoked in this agent's turn. The log says which, so a restart keeps them. */
  async rulesInForce({ session, agentId }: AgentPlace): Promise<Rule[]> {
    const last = (type: EventPayload['type']): number =>
      lastSeqOfTypes(this.database, session.id, agentId, [type], session.log.seq) ?? 0;
    const invokedAt = last('skill.invoked');
    const turnStart = invokedAt && last('turn.ended');
    if (invokedAt <= turnStart) return [];
    const names = eventsOfTypes(this.database, session.id, ['skill.invoked']).flatMap((event) =>
      event.agentId === agentId && event.seq > turnStart ? [event.name] : [],
    );
    const invoked = (await this.of(session.row)).filter(({ name }) => names.includes(name));
    return [...(await this.#grantsOf(session.row, invoked)), ...invoked.flatMap(({ denials }) => denials)];
  }

  /** The session's version must grant just what a maintainer trusted, and the default branch must still say so. */
  async #isTrusted({ projectId }: SessionRow, skill: Skill): Promise<boolean> {
    if (!this.trust.holds(projectId, offerOf(skill))) return false;
    const current = (await this.#onDefaultBranch(projectId)).find(({ name }) => name === skill.name);
    return current !== undefined && this.trust.holds(projectId, offerOf(current));
  }

  async #awaitsTrust(session: SessionRow, skill: Skill): Promise<boolean> {
    return skill.grants.length > 0 && !(await this.#isTrusted(session, skill));
  }

  async #grantsOf(session: SessionRow, skills: Skill[]): Promise<Rule[]> {
    const grants = skills.map(async (skill) => ((await this.#isTrusted(session, skill)) ? skill.grants : []));
    return (await Promise.all(grants)).flat();
  }

  async #onDefaultBranch(projectId: string): Promise<Skill[]> {
    return (await catalogueOf(await this.files.ofDefaultBranch(projectId))).skills;
  }
}

function offerOf({ name, path, grants, forAgent }: Skill): Offer {
  const rules = grants.map(({ text }) => text).toSorted();
  return {
    name: `skill ${name}`,
    title: `Tools that /${name} allows for one turn`,
    source: path,
    grants: [
      { kind: 'Invoked by', text: forAgent ? 'a person, or the agent on its own' : 'a person' },
      ...rules.map((text) => ({ kind: 'Allow', text })),
    ],
  };
}

/** The ids of these calls start with it. */
export const INLINE_CALL = 'inline_';

/** Runs a skill's command as a Bash call of the agent. Hooks guard it too, since the agent may choose its arguments. */
async function runInlineCommand(
  command: string,
  place: AgentPlace,
  signal: AbortSignal,
): Promise<{ output: string; failed: boolean }> {
  const call = {
    id: INLINE_CALL + newId(),
    tool: bash,
    input: { command },
    beforeCall: place.reviewSideCall,
  };
  const { content, isError } = await runSideCall(call, place, signal);
  return { output: textOf(content), failed: isError };
}
