import { MAIN_AGENT } from '@/lib/protocol/events';
import type { LoadedInstruction } from '@/lib/protocol/knowledge';
import type { Due } from '@/server/agent/agent';
import { stillTold, systemReminder } from '@/server/agent/reminders';
import type { AgentState } from '@/server/agent/state';
import type { Database } from '@/server/db/database';
import { lastSeqOfTypes } from '@/server/db/events';
import { warnOnce } from '@/server/log/warn-once';
import { CHARACTERS_PER_TOKEN } from '@/server/model/tokens';
import { type Executor, SandboxError } from '@/server/sandbox/sandbox';
import type { AgentFiles } from '@/server/session/agent-files/agent-files';
import type { FileSource } from '@/server/session/agent-files/file-source';
import { kindsOf, workspaceFiles } from '@/server/session/agent-files/workspace-files';
import type { AgentPlace, Extension } from '@/server/session/extension';
import { isSmall } from '@/server/session/window';
import { filesOfFolder, Gathering } from './gathering';
import { type Instruction, instructionsSection, type Worded, worded } from './instruction';
import { inPrompt, inReminders } from './loaded';
import { appliesTo, type PathRule, readPathRules } from './path-rules';
import { foldersTo, Trail } from './trail';
import { writtenFor } from './written';

/** Shares of the model's window: for the prompt's files, and for those that one step brings or a small window holds. */
const PROMPT_SHARE = 0.25;
const STEP_SHARE = 0.12;

/** Every reminder that holds instructions has a kind that starts with this. */
export const INSTRUCTIONS_KIND = 'instructions:';

const kindOf = ({ layer, path }: Pick<Instruction, 'layer' | 'path'>): string =>
  INSTRUCTIONS_KIND + (path === undefined ? layer : `/${path}`);

/** Instructions in layers. Those known at the start are in the prompt, and the rest arrive as reminders. */
export function instructions(database: Database, files: AgentFiles): Extension {
  return {
    name: 'instructions',
    stage: 'brief',
    contribute(place) {
      const briefing = new Briefing(database, files, place);
      return {
        prompt: () => briefing.section(),
        reminders: [(state) => briefing.changes(state), (state) => briefing.nearby(state)],
      };
    },
  };
}

/** What one agent has been told, and has yet to be. */
class Briefing {
  readonly #trail: Trail;
  #frozen: LoadedInstruction[];
  #pathRules?: PathRule[];

  constructor(
    private readonly database: Database,
    private readonly files: AgentFiles,
    private readonly place: AgentPlace,
  ) {
    const { session, agentId } = place;
    this.#frozen = inPrompt(database, session.id, agentId) ?? [];
    const earlier = inReminders(database, session.id, agentId, ['cleared']);
    this.#trail = new Trail(
      session.log,
      agentId,
      earlier.flatMap(({ touched }) => touched ?? []),
      // A review's instructions come from the mirror, whatever its pull request has deleted.
      async (folders) => (session.row.trusted ? bareFolders(session.workspace, folders) : []),
    );
  }

  async section(): Promise<string> {
    const found = await this.#gather([], async (gathering, source) => {
      const [rules] = await Promise.all([
        this.#readRules(source),
        gathering.addFolder('', { layer: 'project' }),
      ]);
      for (const rule of rules)
        if (rule.patterns.length === 0) await gathering.add(rule, { layer: 'project' });
    });
    const written = writtenFor(this.database, this.place.session.row.ownerId).filter(
      ({ text }) => text !== '',
    );
    const texts = this.#load('prompt', [...written, ...found]);
    this.#frozen = texts.map(({ note }) => note);
    return instructionsSection(texts);
  }

  /** The organisation's and the user's instructions, where they differ from what the agent last heard. */
  changes(state: AgentState): Due[] {
    // The prompt is about to be written, and will have them.
    if (!state.configuration) return [];
    return writtenFor(this.database, this.place.session.row.ownerId).flatMap((instruction) => {
      const kind = kindOf(instruction);
      const told = stillTold(state, kind);
      const frozen = this.#frozen.find(({ layer }) => layer === instruction.layer)?.text ?? '';
      if (!told && frozen === instruction.text) return [];
      const [now] = worded([instruction], 0);
      const text =
        instruction.text === ''
          ? `The ${instruction.layer}'s instructions have been removed, and no longer apply.`
          : `The ${instruction.layer}'s instructions have changed. These take the place of any earlier version.\n\n${now?.text ?? ''}`;
      if (told?.text === systemReminder(kind, text).text) return [];
      this.#load('reminder', [instruction]);
      return [{ kind, text }];
    });
  }

  /** The instructions of the folders and files that the agent has just touched, or after a summary ever has. */
  async nearby(state: AgentState): Promise<Due[]> {
    const { paths, isNew, settle } = this.#trail.next(state);
    if (paths.length === 0) return [];
    const ruled = this.#pathRules?.some((rule) => paths.some((path) => appliesTo(rule, path))) ?? true;
    if (!ruled && !paths.flatMap(foldersTo).some(isNew)) return settle([]);
    const { session, agentId } = this.place;
    const told = inReminders(this.database, session.id, agentId).filter((note) =>
      stillTold(state, kindOf(note)),
    );
    const found = await this.#gather([...this.#frozen, ...told], async (gathering, source) => {
      const rules = this.#pathRules ?? (await this.#readRules(source));
      const entered = new Set<string>();
      for (const touched of paths) {
        for (const folder of foldersTo(touched).filter((name) => isNew(name) && !entered.has(name))) {
          entered.add(folder);
          await gathering.addFolder(folder, { layer: 'folder', touched });
        }
        for (const rule of rules)
          if (appliesTo(rule, touched)) await gathering.add(rule, { layer: 'rule', touched });
      }
    });
    const texts = found.length > 0 ? this.#load('reminder', found) : [];
    return settle(texts.map(({ text, note }) => ({ kind: kindOf(note), text })));
  }

  async #readRules(source: FileSource): Promise<PathRule[]> {
    const { rules, warnings } = await readPathRules(source);
    this.#warn(warnings);
    this.#pathRules = rules;
    return rules;
  }

  /** From the clone, where people and the agent change them. The mirror stands in while that would mean a wait. */
  async #gather(
    known: LoadedInstruction[],
    collect: (gathering: Gathering, source: FileSource) => Promise<void>,
  ): Promise<Instruction[]> {
    const { session, gate } = this.place;
    const { row, workspace, log } = session;
    const from = async (source: FileSource): Promise<Instruction[]> => {
      const gathering = new Gathering(source, await gate.rules(), new Set(known.map(({ hash }) => hash)));
      await collect(gathering, source);
      this.#warn(gathering.warnings);
      return gathering.instructions;
    };
    const worthAsking =
      workspace.state.phase === 'running' ||
      lastSeqOfTypes(this.database, row.id, MAIN_AGENT, ['files.edited', 'tool.started'], log.seq) !==
        undefined;
    try {
      if (row.checkedOut && row.trusted && worthAsking) return await from(workspaceFiles(workspace));
    } catch (error) {
      if (!(error instanceof SandboxError)) throw error;
    }
    return from(this.files.ofSession(row));
  }

  /** Words the instructions within their share of the window, and notes them in the log. */
  #load(via: 'prompt' | 'reminder', loaded: Instruction[]): Worded[] {
    const { session, agentId, model } = this.place;
    const share = via === 'prompt' && !isSmall(model().contextTokens) ? PROMPT_SHARE : STEP_SHARE;
    const texts =
      loaded.length > 0
        ? worded(loaded, Math.floor(model().contextTokens * share * CHARACTERS_PER_TOKEN))
        : [];
    const notes = texts.map(({ note }) => note);
    session.log.append(agentId, [{ type: 'instructions.loaded', via, instructions: notes }]);
    this.#warn(
      notes.flatMap(({ path, cut }) =>
        cut ? [`${path} does not fit in the room for instructions. The agent is told to read the rest.`] : [],
      ),
    );
    return texts;
  }

  #warn(warnings: string[]): void {
    warnOnce(this.database, this.place.session.log, warnings);
  }
}

/** Those of the folders that are known to hold no instruction file. It never starts the sandbox, and never fails. */
async function bareFolders(sandbox: Executor, folders: string[]): Promise<string[]> {
  const files = folders.flatMap(filesOfFolder);
  const kinds = await kindsOf(sandbox, files, { passive: true }).catch(() => undefined);
  const absent = new Set(files.filter((_path, index) => kinds?.[index] === null));
  return folders.filter((folder) => filesOfFolder(folder).every((path) => absent.has(path)));
}
