// A real server and remote, the model of what they should hold, and the promise that ties the two together.
import { setTimeout as delay } from 'node:timers/promises';
import { expect } from 'vitest';
import { z } from 'zod';
import { type Answer, call, type ScriptedModel, type SeenRequest, say } from '@/e2e/model/scripted-model';
import type { Berth } from '@/e2e/support/berth';
import { addPerson, type Person } from '@/e2e/support/people';
import { until } from '@/e2e/support/until';
import { checkpointList } from '@/lib/protocol/checkpoints';
import { publication } from '@/lib/protocol/publishing';
import { IGNORED, Remote, SECRET, SHARED } from './remote';

/** Only the session writes these. */
export const OWN_FILES = ['own-a', 'own-b', 'own-c', IGNORED] as const;

/** The session's own work: the text of its files, and of the shared file its own lines. */
export type Work = Readonly<Record<string, string>>;

export interface SessionModel {
  id: string;
  work: Work;
  /** What a rewind to each gives back, oldest first. */
  checkpoints: Map<string, Work>;
}

/** No answer means that the server was killed first, so the request may have been carried out or not. */
export type Outcome = { ok: boolean; status: number; body: unknown } | undefined;

const SETTLE_MS = 120_000;
const withId = z.object({ id: z.string() });
const changedPaths = z.object({ files: z.array(z.object({ path: z.string() })) });

/** It answers from the request alone, since a kill can lose any reply. */
export function obedientModel({ text }: SeenRequest): Answer {
  const command = [...text.matchAll(/^Run: (.+)$/gm)].at(-1)?.[1];
  return command ? call('Bash', { command }) : say('Done.');
}

export function withLine(work: Work, path: string, line: string): Work {
  return { ...work, [path]: `${path === SHARED ? (work[path] ?? '') : ''}${line}\n` };
}

export class World {
  /** The last is the one that is worked in. */
  readonly sessions: SessionModel[] = [];
  /** What was done, with the answers, for the report of a failure. */
  readonly story: string[] = [];
  kills = 0;
  #words = 0;

  private constructor(
    readonly berth: Berth,
    readonly model: ScriptedModel,
    readonly remote: Remote,
    readonly projectId: string,
    readonly owner: Person,
    private readonly outsider: Person,
  ) {}

  static async open(berth: Berth, model: ScriptedModel): Promise<World> {
    const remote = new Remote(berth.folder);
    const project = { name: `project-${remote.name}`, gitUrl: remote.path };
    const { id: projectId } = await berth.api.json(withId, 'POST', '/projects', project);
    const owner = await addPerson(berth.api, { projectId });
    const outsider = await addPerson(berth.api, { projectId });
    const world = new World(berth, model, remote, projectId, owner, outsider);
    world.sessions.push({ id: await owner.api.createSession(projectId), work: {}, checkpoints: new Map() });
    return world;
  }

  get session(): SessionModel {
    const session = this.sessions.at(-1);
    if (!session) throw new Error('The world has no session.');
    return session;
  }

  /** One that was never written before. */
  word(): string {
    return `own-${++this.#words}`;
  }

  /** A request of the owner's about the session. A refusal is fine, and a fault of the server is not. */
  async ask(method: string, path: string, body?: unknown): Promise<Outcome> {
    const outcome = await this.owner.api
      .request(method, `/sessions/${this.session.id}${path}`, body)
      .then(async (response) => ({ ok: response.ok, status: response.status, text: await response.text() }))
      .catch(() => undefined);
    const answer = outcome?.ok ? outcome.status : `${outcome?.status ?? 'no answer'} ${outcome?.text ?? ''}`;
    this.story.push(`    ${method} ${path}: ${answer}`);
    if (!outcome) return undefined;
    expect(outcome.status, outcome.text).toBeLessThan(500);
    return { ...outcome, body: outcome.text ? JSON.parse(outcome.text) : undefined };
  }

  /** Kills the server so long after the work began, and starts it again. */
  async killing<Result>(afterMs: number | null, work: () => Promise<Result>): Promise<Result> {
    if (afterMs === null) return work();
    const killed = delay(afterMs).then(() => this.berth.kill());
    const [result] = await Promise.all([work(), killed]);
    this.kills++;
    await this.berth.restart();
    return result;
  }

  /** Waits for the agent, and notes that the checkpoints which are new hold the work as the model has it. */
  async rest(): Promise<void> {
    const { id, work, checkpoints } = this.session;
    await this.berth.api.untilIdle(id, SETTLE_MS);
    const listed = await this.berth.api.json(checkpointList, 'GET', `/sessions/${id}/checkpoints`);
    for (const checkpoint of listed.checkpoints) {
      expect(checkpoint.filesLost).toBeUndefined();
      if (!checkpoints.has(checkpoint.id)) checkpoints.set(checkpoint.id, work);
    }
  }

  async untilCommandRuns(after: number): Promise<void> {
    await until('the command to start', async () =>
      (await this.berth.api.events(this.session.id, after)).some(({ type }) => type === 'tool.started'),
    );
  }

  async read(path: string, id = this.session.id): Promise<string | undefined> {
    const response = await this.owner.api.request('GET', `/sessions/${id}/file?path=${path}`);
    const text = await response.text();
    expect([200, 404], text).toContain(response.status);
    return response.ok ? text : undefined;
  }

  async workIn(id = this.session.id): Promise<Work> {
    const entries = await Promise.all(
      [...OWN_FILES, SHARED].map(async (path): Promise<[string, string]> => {
        const text = (await this.read(path, id)) ?? '';
        return [path, path === SHARED ? (text.match(/^own-.*\n/gm) ?? []).join('') : text];
      }),
    );
    return Object.fromEntries(entries.filter(([, text]) => text !== ''));
  }

  /** For a change that nobody acknowledged: it happened whole, or not at all. */
  async eitherOr(changed: Work): Promise<void> {
    const found = await this.workIn();
    expect([this.session.work, changed]).toContainEqual(found);
    this.session.work = found;
  }

  /** The other side of a conflict can show own lines that were pushed and then rewound. None may be missing. */
  async #followConflict(found: Work): Promise<void> {
    const [expected = '', lines] = [this.session.work[SHARED], found[SHARED]];
    if (!lines || lines === expected || !(await this.read(SHARED))?.includes('<<<<<<<')) return;
    expect(lines.split('\n'), 'Work in a conflict').toEqual(expect.arrayContaining(expected.split('\n')));
    this.session.work = { ...this.session.work, [SHARED]: lines };
  }

  /** What holds after every step. A push has checks of its own. */
  async check(): Promise<void> {
    const at = `/sessions/${this.session.id}`;
    const standing = await this.owner.api.json(publication, 'GET', `${at}/publish`);
    const found = await this.workIn();
    await this.#followConflict(found);
    expect(found, 'Acknowledged work').toEqual(this.session.work);

    const undone = standing.files.filter(({ path, change }) => Remote.isTheirs(path) && change !== 'added');
    expect(undone, "Colleagues' files that the session would take back").toEqual([]);
    const { files } = await this.owner.api.json(changedPaths, 'GET', `${at}/changes`);
    const claimed = files.filter(({ path }) => this.remote.onBase.includes(path));
    expect(claimed, "Colleagues' files among the session's changes").toEqual([]);

    const exported = await this.owner.api.request('GET', `${at}/export`);
    expect(exported.status).toBe(200);
    expect((await exported.text()).includes(SECRET), 'The export holds the secret').toBe(false);

    for (const path of ['/events', `/file?path=${IGNORED}`, '/changes', '/export']) {
      const response = await this.outsider.api.request('GET', `${at}${path}`);
      expect([403, 404], `${path}, to another member: ${await response.text()}`).toContain(response.status);
    }
  }

  /** Sessions that were forked from must be as they were left. */
  async close(): Promise<void> {
    for (const { id, work } of this.sessions) {
      expect(await this.workIn(id), 'The work of a session that was left').toEqual(work);
      expect((await this.berth.api.request('DELETE', `/sessions/${id}`)).status).toBe(204);
    }
  }
}
