// What people, agents and colleagues do, and what each of those does to the model.
import fc from 'fast-check';
import { expect } from 'vitest';
import { z } from 'zod';
import { type RewindScope, rewindScope } from '@/lib/protocol/checkpoints';
import { type Publication, publication, updateSource } from '@/lib/protocol/publishing';
import { IGNORED, SECRET, SHARED } from './remote';
import { OWN_FILES, type Work, type World, withLine } from './world';

/** After so many milliseconds, or never. */
type Kill = number | null;
type Command = fc.AsyncCommand<World, World>;

const sessionList = z.object({ sessions: z.array(z.object({ id: z.string() })) });

async function agentRuns(world: World, shell: string, changed: Work, kill: Kill): Promise<void> {
  const { seq } = await world.berth.api.session(world.session.id);
  const sent = await world.killing(kill, () => world.ask('POST', '/messages', { text: `Run: ${shell}` }));
  await world.rest();
  const events = await world.berth.api.events(world.session.id, seq);
  if (sent?.ok) expect(events.map(({ type }) => type)).toContain('message.delivered');
  const ran = events.some((event) => event.type === 'tool.finished' && !event.isError);
  if (kill === null) expect(ran, 'The command ran').toBe(true);
  if (ran) world.session.work = changed;
  else await world.eitherOr(changed);
}

/** In one step, since a command that is ended part-way through a plain write leaves the file empty. */
const replacing = (path: string, line: string): string =>
  `echo ${line} > .git/draft && mv .git/draft ${path}`;

function agentWrites(world: World, path: string, line: string, kill: Kill): Promise<void> {
  const shell = path === SHARED ? `echo ${line} >> ${path}` : replacing(path, line);
  return agentRuns(world, shell, withLine(world.session.work, path, line), kill);
}

/** Gives whether it was acknowledged, or nothing if no answer came. */
async function save(world: World, path: string, text: string): Promise<boolean | undefined> {
  return (await world.ask('PUT', `/file?path=${path}`, Buffer.from(text)))?.ok;
}

async function personSaves(world: World, path: string, kill: Kill): Promise<void> {
  const line = world.word();
  const text = `${path === SHARED ? await world.read(SHARED) : ''}${line}\n`;
  const changed = withLine(world.session.work, path, line);
  const saved = await world.killing(kill, () => save(world, path, text));
  expect(saved).not.toBe(false);
  if (saved) world.session.work = changed;
  else await world.eitherOr(changed);
}

function checkpointAt(world: World, back: number): [id: string, work: Work] | undefined {
  const checkpoints = [...world.session.checkpoints].reverse();
  return checkpoints[back % checkpoints.length];
}

/** The log says whether it happened. If so it is whole and can be undone, and if not nothing has changed. */
async function rewind(world: World, back: number, scope: RewindScope, kill: Kill): Promise<boolean> {
  const { session } = world;
  const [checkpointId, work] = checkpointAt(world, back) ?? [];
  if (!work) return false;
  const { seq } = await world.berth.api.session(session.id);
  const outcome = await world.killing(kill, () => world.ask('POST', '/rewind', { checkpointId, scope }));
  // It waits for the repair after a kill.
  await world.ask('GET', '/publish');
  const event = (await world.berth.api.events(session.id, seq)).find(
    (each) => each.type === 'session.rewound',
  );
  if (outcome) expect(event !== undefined, 'The rewind is in the log').toBe(outcome.ok);
  if (!event || scope === 'conversation') return false;
  session.checkpoints.set(event.undoId, session.work);
  // A rewind removes no ignored file.
  const ignored = session.work[IGNORED];
  session.work = { ...(ignored && { [IGNORED]: ignored }), ...work };
  return true;
}

async function saveDuringRewind(world: World, back: number, path: string): Promise<void> {
  const line = world.word();
  const before = world.session.work;
  const [rewound, saved] = await Promise.all([
    rewind(world, back, 'both', null),
    world.berth.api.session(world.session.id).then(() => save(world, path, `${line}\n`)),
  ]);
  if (!saved) return;
  const { session } = world;
  const [undoId] = checkpointAt(world, 0) ?? [];
  if (!rewound || !undoId || (await world.read(path)) === `${line}\n`) {
    session.work = withLine(session.work, path, line);
    return;
  }
  session.checkpoints.set(undoId, withLine(before, path, line));
  expect(await rewind(world, 0, 'both', null), 'Undo').toBe(true);
}

async function destroyAndRewind(world: World, shell: string): Promise<void> {
  await agentRuns(world, `${shell}; true`, world.session.work, null);
  expect(await rewind(world, 0, 'files', null), 'The rewind').toBe(true);
  // The model does not know what was left, so it cannot follow an Undo.
  world.session.checkpoints.delete(checkpointAt(world, 0)?.[0] ?? '');
}

async function fork(world: World, back: number, kill: Kill): Promise<void> {
  const [checkpointId, work] = checkpointAt(world, back) ?? [];
  if (!work) return;
  const outcome = await world.killing(kill, () => world.ask('POST', '/forks', { checkpointId }));
  const list = (): Promise<z.infer<typeof sessionList>> =>
    world.owner.api.json(sessionList, 'GET', `/sessions?projectId=${world.projectId}`);
  // Each waits for its repair after a kill, which may remove it.
  for (const { id } of (await list()).sessions)
    await (await world.owner.api.request('GET', `/sessions/${id}/publish`)).text();
  const forks = (await list()).sessions.filter(({ id }) => world.sessions.every((known) => known.id !== id));
  if (outcome) expect(forks).toHaveLength(outcome.ok ? 1 : 0);
  const { [IGNORED]: _left, ...copied } = work;
  world.sessions.push(...forks.map(({ id }) => ({ id, work: copied, checkpoints: new Map<string, Work>() })));
}

function standingOf(world: World): Promise<Publication> {
  return world.owner.api.json(publication, 'GET', `/sessions/${world.session.id}/publish?fetch=true`);
}

async function commit(world: World, kill: Kill): Promise<void> {
  await world.killing(kill, () => world.ask('POST', '/publish/commit', { message: 'Work' }));
}

/** Keeps both sides. */
async function resolveConflict(world: World): Promise<void> {
  const text = (await world.read(SHARED)) ?? '';
  expect(await save(world, SHARED, text.replaceAll(/^([<=>|])\1{6}.*\n/gm, ''))).toBe(true);
  await commit(world, null);
}

async function push(world: World, kill: Kill): Promise<void> {
  const { remote } = world;
  const { branch, commits, head } = await standingOf(world);
  const allowed = [...remote.allCommits(), ...commits.map(({ id }) => id)];
  const theirs = remote.theirsOn(branch);
  const outcome = await world.killing(kill, () => world.ask('POST', '/publish/push', {}));
  const kept = remote.theirsOn(branch);
  expect(
    theirs.filter((name) => !kept.includes(name)),
    "Colleagues' commits that the push dropped",
  ).toEqual([]);
  if (outcome?.ok) expect(remote.tipOf(branch)).toBe(head);
  const unlisted = remote.allCommits().filter((id) => !allowed.includes(id));
  expect(unlisted, 'Commits that Publish did not list').toEqual([]);
  remote.check(branch);
}

async function colleaguePushes(world: World, to: 'base' | 'branch', alsoShared: boolean): Promise<void> {
  const branch = to === 'base' ? 'main' : (await world.berth.api.session(world.session.id)).branch;
  if (world.remote.tipOf(branch)) world.remote.addCommit(branch, alsoShared);
}

async function archiveAndRestore(world: World, path: string, kill: Kill, inRestore: boolean): Promise<void> {
  const line = world.word();
  const [, saved] = await world.killing(inRestore ? null : kill, () =>
    Promise.all([world.ask('POST', '/archive'), save(world, path, `${line}\n`)]),
  );
  await world.killing(inRestore ? kill : null, () => world.ask('POST', '/restore'));
  await expect.poll(async () => (await world.ask('POST', '/restore'))?.ok, { timeout: 60_000 }).toBe(true);
  const changed = withLine(world.session.work, path, line);
  if (saved) world.session.work = changed;
  else if (saved === undefined) await world.eitherOr(changed);
}

async function startLongCommand(world: World, shell: string): Promise<void> {
  const { seq } = await world.berth.api.session(world.session.id);
  await world.ask('POST', '/messages', { text: `Run: ${shell}` });
  await world.untilCommandRuns(seq);
}

async function stop(world: World, path: string): Promise<void> {
  const line = world.word();
  await startLongCommand(world, `${replacing(path, line)}; sleep 600`);
  await world.ask('POST', '/interrupt');
  await world.rest();
  await world.eitherOr(withLine(world.session.work, path, line));
}

async function disableOwner(world: World, kill: Kill): Promise<void> {
  const setDisabled = (disabled: boolean): Promise<unknown> =>
    world.berth.api.json(z.unknown(), 'PATCH', `/users/${world.owner.id}`, { disabled });
  await startLongCommand(world, 'sleep 1');
  await world.ask('POST', '/messages', { text: 'This one waits.' });
  await setDisabled(true);
  const asked = world.model.requests.length;
  await world.killing(kill, () => Promise.resolve());
  await world.rest();
  expect(world.model.requests.length, 'Requests for a disabled person').toBe(asked);
  await setDisabled(false);
  await world.rest();
}

function command<Args extends unknown[]>(
  name: string,
  action: (world: World, ...args: Args) => Promise<unknown>,
  ...args: { [Index in keyof Args]: fc.Arbitrary<Args[Index]> }
): fc.Arbitrary<Command> {
  return fc.tuple<Args>(...args).map((values) => {
    const toString = (): string => `${name} ${JSON.stringify(values)}`;
    return {
      toString,
      check: () => true,
      async run(world) {
        world.story.push(toString());
        await action(world, ...values);
        await world.check();
      },
    };
  });
}

const ownFile = fc.constantFrom(...OWN_FILES);
const anyFile = fc.constantFrom(...OWN_FILES, SHARED, SHARED);
const back = fc.nat(4);
/** About one in eight of the steps that can be is killed, at some time within its usual length. */
const killWithin = (ms: number): fc.Arbitrary<Kill> =>
  fc.oneof({ arbitrary: fc.constant(null), weight: 7 }, { arbitrary: fc.nat(ms), weight: 1 });

/** Each with how often it comes. */
const COMMANDS: [number, fc.Arbitrary<Command>][] = [
  [
    10,
    command(
      'the agent writes',
      (world, path: string, kill: Kill) => agentWrites(world, path, world.word(), kill),
      anyFile,
      killWithin(300),
    ),
  ],
  [1, command('the agent writes a secret', (world) => agentWrites(world, 'own-c', SECRET, null))],
  [
    3,
    command('the agent commits', (world) =>
      agentRuns(world, 'git add --all; git commit --quiet -m Work; true', world.session.work, null),
    ),
  ],
  [5, command('a person saves', personSaves, anyFile, killWithin(30))],
  [
    8,
    command('a colleague pushes', colleaguePushes, fc.constantFrom('base', 'base', 'branch'), fc.boolean()),
  ],
  [1, command('a colleague force-pushes', (world) => Promise.resolve(world.remote.dropLastCommit()))],
  [
    10,
    command(
      'commit and update',
      async (world, from: string, how: string, kill: Kill) => {
        await commit(world, null);
        await world.killing(kill, () => world.ask('POST', '/publish/update', { from, how }));
      },
      fc.constantFrom('base', ...updateSource.options),
      fc.constantFrom('merge', 'rebase'),
      killWithin(500),
    ),
  ],
  [4, command('resolve a conflict', resolveConflict)],
  [9, command('rewind', rewind, back, fc.constantFrom(...rewindScope.options), killWithin(400))],
  [
    3,
    command(
      'rewind and undo',
      async (world, to: number, kill: Kill) =>
        (await rewind(world, to, 'both', null)) && rewind(world, 0, 'both', kill),
      back,
      killWithin(400),
    ),
  ],
  [2, command('save during a rewind', saveDuringRewind, back, ownFile)],
  [
    2,
    command(
      'destroy and rewind',
      destroyAndRewind,
      fc.constantFrom('rm -rf ~/.berth', 'git clean -fdxq', 'rm -rf ~ /workspace'),
    ),
  ],
  [2, command('fork', fork, back, killWithin(1500))],
  [4, command('commit', commit, killWithin(200))],
  [9, command('push', push, killWithin(500))],
  [2, command('archive and restore', archiveAndRestore, ownFile, killWithin(1200), fc.boolean())],
  [2, command('Stop', stop, ownFile)],
  [1, command('disable the owner', disableOwner, killWithin(100))],
];

export function sequences(length: number): fc.Arbitrary<Iterable<Command>> {
  const weighted = fc.oneof(...COMMANDS.map(([weight, arbitrary]) => ({ weight, arbitrary })));
  return fc.commands([weighted], { maxCommands: length, size: 'max' });
}
