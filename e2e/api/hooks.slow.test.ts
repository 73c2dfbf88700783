import { expect, test } from 'vitest';
import { call, say } from '@/e2e/model/scripted-model';
import { answering, hook, trustAll } from '@/e2e/support/hooks';
import { createRepository } from '@/e2e/support/repository';
import { sharedBerth } from '@/e2e/support/shared-berth';
import { until } from '@/e2e/support/until';
import { auditPage } from '@/lib/protocol/audit';

const { model, berth, api } = await sharedBerth({ env: { SERVER_ONLY: 'of the server' } });

const run = (command) => call('Bash', { command });
const KEEP_INPUT = 'cat >> "$CLAUDE_PROJECT_DIR/inputs"';
const saying = (permissionDecision, more) =>
  answering({ hookSpecificOutput: { hookEventName: 'PreToolUse', permissionDecision, ...more } });
/** Sleeps, after saying where. */
const HANG = 'echo $$ > /workspace/pid; exec sleep 300';
const HANG_IS_OVER = 'while kill -0 $(cat /workspace/pid) 2>/dev/null; do sleep 0.05; done; echo over';

/** A session in a new project with these settings. Its messages carry its id, which is the script's marker. */
async function open(settings, steps, { mode, trusted = true, files } = {}) {
  const projectId = await api.createProject({ '.claude/settings.json': JSON.stringify(settings), ...files });
  if (trusted) await trustAll(api, projectId);
  const id = await api.createSession(projectId, { mode });
  model.script(id, steps);
  const requests = () => model.requestsFor(id);
  const events = async (type) => (await api.events(id)).filter((event) => event.type === type);
  return {
    id,
    projectId,
    requests,
    events,
    turn: async (text = 'Go') => {
      await api.send(id, `${text} ${id}`);
      return api.untilIdle(id);
    },
    results: () => requests().flatMap(({ results }) => results.map(({ text }) => text)),
    notices: async () => (await events('notice.posted')).map(({ text }) => text),
    decisions: async () => (await api.events(id)).flatMap(({ decision }) => (decision?.by ? [decision] : [])),
    inputs: async () =>
      (await api.readFile(id, 'inputs'))
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line)),
  };
}

test('hooks and variables wait for trust, and nothing comes from the server’s environment', async () => {
  const show = 'echo "[$STAGE] [$LITERAL] [$SERVER_ONLY]"';
  const session = await open(
    {
      env: { STAGE: 'test', LITERAL: '${SERVER_ONLY}' },
      hooks: { PostToolUse: [hook(`${show} >&2; exit 2`)] },
    },
    [run(show), say('Done.'), run(show), say('Done.')],
    { trusted: false },
  );
  await session.turn();
  expect(await session.events('hook.ran')).toEqual([]);
  expect(await session.notices()).toEqual([
    expect.stringMatching(/hooks do not run until.*\n.*variables are not set/),
  ]);

  await trustAll(api, session.projectId);
  await session.turn();
  expect(session.results()).toEqual(['[] [] []', '[test] [${SERVER_ONLY}] []']);
  expect(session.requests().at(-1).text).toContain('[test] [${SERVER_ONLY}] []');
});

test('hooks around a call get Claude Code’s input, and what they say reaches the model', async () => {
  const session = await open(
    {
      hooks: {
        PreToolUse: [hook(KEEP_INPUT, { matcher: 'Edit|Write' })],
        PostToolUse: [
          hook('node', { matcher: '^Wri', args: ['${CLAUDE_PROJECT_DIR}/format.js', '$not; a shell'] }),
          hook(KEEP_INPUT, { matcher: 'Write' }),
          hook(answering({ hookSpecificOutput: { updatedToolOutput: { stdout: 'redacted' } } }), {
            if: 'Bash(cat *)',
          }),
        ],
        PostToolUseFailure: [hook(`${KEEP_INPUT}; echo Try less. >&2; exit 2`)],
      },
    },
    [
      call('Write', { file_path: 'x/../é.txt', content: 'raw' }),
      run('true && cat é.txt'),
      run('echo no; exit 3'),
      say('Done.'),
    ],
    {
      files: {
        'format.js': `const fs = require('fs');
          fs.writeFileSync(JSON.parse(fs.readFileSync(0, 'utf8')).tool_input.file_path, process.argv[2]);`,
      },
    },
  );
  await session.turn();
  const common = { session_id: session.id, cwd: '/workspace', permission_mode: 'sandbox' };
  const write = {
    ...common,
    tool_name: 'Write',
    tool_input: { file_path: '/workspace/é.txt', content: 'raw' },
  };
  expect(await session.inputs()).toMatchObject([
    { ...write, hook_event_name: 'PreToolUse', tool_use_id: session.requests()[1].results[0].id },
    {
      ...write,
      hook_event_name: 'PostToolUse',
      tool_response: { filePath: '/workspace/é.txt', success: true },
    },
    { ...common, hook_event_name: 'PostToolUseFailure', error: expect.stringContaining('Exit code 3') },
  ]);
  expect(await api.readFile(session.id, 'é.txt')).toBe('$not; a shell');
  expect(session.results().slice(0, 2)).toEqual([
    expect.stringContaining('A hook then changed this file'),
    'redacted',
  ]);
  expect(session.requests().map(({ text }) => text.includes('Try less.'))).toEqual([
    false,
    false,
    false,
    true,
  ]);
});

test('a hook’s deny is audited, its allow loses to rules, and what it rewrites is validated and judged again', async () => {
  const on = (program, command) => hook(command, { if: `Bash(${program} *)` });
  const session = await open(
    {
      permissions: { deny: ['Bash(rm:*)'], ask: ['Bash(mkdir:*)'] },
      hooks: {
        PreToolUse: [
          on('npm', 'echo Use pnpm. >&2; exit 2'),
          ...['touch', 'rm', 'mkdir'].map((program) => on(program, saying('allow'))),
          on('echo', saying('allow', { updatedInput: { command: 'rm a.txt' } })),
          on('printf', saying('allow', { updatedInput: { command: 7 } })),
        ],
      },
    },
    [...['ls && npm i', 'touch b', 'rm a.txt', 'echo hi', 'printf hi', 'mkdir c'].map(run), say('Done.')],
    { mode: 'default', files: { 'a.txt': 'alpha' } },
  );
  const { pending } = await session.turn();
  expect(pending).toMatchObject([{ request: { parts: [{ rule: 'Bash(mkdir:*)' }] } }]);
  expect(await session.decisions()).toMatchObject([
    { outcome: 'deny', by: 'hook', hook: 'echo Use pnpm. >&2; exit 2', reason: 'Use pnpm.' },
    { outcome: 'allow', by: 'hook' },
    { outcome: 'deny', by: 'rule' },
    { outcome: 'deny', by: 'rule' },
  ]);
  expect(session.results()[0]).toMatch(/blocked this call[^]*\nUse pnpm\.$/);
  expect(session.results()[4]).toMatch(/rewritten by the hook[^]*input is invalid/);
  expect(await api.readFile(session.id, 'a.txt')).toBe('alpha');
  const { entries } = await api.json(auditPage, 'GET', `/audit?category=decision&sessionId=${session.id}`);
  expect(entries.at(-1)).toMatchObject({
    subject: 'ls && npm i',
    responsible: { act: 'trusted the hook', person: { name: 'Automation' } },
    details: { by: 'hook', hook: 'echo Use pnpm. >&2; exit 2' },
  });
  await api.interrupt(session.id);
});

test('a card shows the rewritten call, and after a restart that call runs without the hook being asked again', async () => {
  const rewrite = `printf '{"hookSpecificOutput":{"permissionDecision":"ask","permissionDecisionReason":"Sure?","updatedInput":{"command":"echo run %s"}}}' $(echo >> count; wc -l < count)`;
  const session = await open(
    {
      hooks: {
        PreToolUse: [hook(rewrite)],
        SessionStart: [
          hook(`${KEEP_INPUT}; echo Same every time.; echo export KEPT=yes >> "$CLAUDE_ENV_FILE"`),
        ],
      },
    },
    [run('echo original'), say('Done.')],
  );
  const [card] = (await session.turn()).pending;
  expect(card.request).toMatchObject({
    input: { command: 'echo run 1' },
    parts: [{ text: 'echo run 1', reason: 'Sure?' }],
    suggestedRules: [],
  });

  await berth.restart();
  await api.request('POST', `/approvals/${card.id}`, { decision: 'allow' });
  await api.untilIdle(session.id);
  expect(session.results()).toEqual(['run 1']);
  expect(session.requests()[1].text).toContain('command: echo run 1');
  expect(await api.readFile(session.id, 'count')).toBe('\n');
  expect(await session.decisions()).toMatchObject([
    { by: 'person', hook: expect.stringContaining('printf') },
  ]);
  expect((await session.inputs()).map(({ source }) => source)).toEqual(['startup', 'resume']);
  expect(session.requests()[1].text).not.toContain('Same every time.\n');
});

test('in plan mode hooks are read-only too, and what SessionStart exports outlasts the scope', async () => {
  const start = `touch made; echo "Today: $STAGE"; echo 'export PATH="$PATH:/tools" A="b c"' >> "$CLAUDE_ENV_FILE"`;
  const show = 'echo "$A ${PATH##*:}"; ls';
  const session = await open(
    { env: { STAGE: 'planning' }, hooks: { SessionStart: [hook(start, { matcher: 'startup' })] } },
    [run(show), say('Done.'), run(show), say('Done.')],
    { mode: 'plan', files: { 'a.txt': '' } },
  );
  await session.turn();
  expect(session.requests()[0].text).toContain('Today: planning');
  expect((await api.request('PUT', `/sessions/${session.id}/mode`, { mode: 'sandbox' })).ok).toBe(true);
  await session.turn();
  expect(session.results()).toEqual(['b c /tools\na.txt', 'b c /tools\na.txt']);
  expect(await session.events('hook.ran')).toHaveLength(1);
});

test('a message that a hook drops, or has not passed when Stop comes, reaches no model', async () => {
  const screen = `case "$(cat)" in *hunter2*) echo No passwords. >&2; exit 2;; *slow*) ${HANG};; esac; echo Ticket B-$((6*7))`;
  const session = await open({ hooks: { UserPromptSubmit: [hook(screen)], Stop: [hook(KEEP_INPUT)] } }, [
    run(HANG_IS_OVER),
    say('Done.'),
  ]);
  model.chore('title', ({ opening }) => say(opening.includes('hunter2') ? 'Leaked' : 'Clean'));
  await session.turn('It is hunter2');
  expect(await session.events('hook.ran')).toMatchObject([{ decision: 'block', reason: 'No passwords.' }]);
  expect((await api.session(session.id)).title).toBeNull();

  await api.send(session.id, 'Be slow');
  await api.send(session.id, 'Again: hunter2');
  await until('the hook to hang', () => api.readFile(session.id, 'pid').catch(() => false));
  await api.interrupt(session.id);
  expect(await session.notices()).toEqual(Array(2).fill(expect.stringContaining('the agent did not get it')));

  await session.turn();
  expect(session.requests()[0].text).toContain('Ticket B-42');
  expect(session.requests()[0].text).not.toMatch(/Again|It is hunter2|Be slow/);
  expect(session.results()).toEqual(['over']);
  expect(await session.inputs()).toMatchObject([
    { hook_event_name: 'Stop', last_assistant_message: 'Done.' },
  ]);
  await expect.poll(async () => (await api.session(session.id)).title).toBe('Clean');
});

test('a Stop hook sends the agent back eight times at most, and SubagentStop does so for a subagent', async () => {
  const once = `${KEEP_INPUT}; [ -e sent ] || { touch sent; echo Cite a file. >&2; exit 2; }`;
  const session = await open(
    {
      hooks: {
        Stop: [hook(`${KEEP_INPUT}; ${answering({ decision: 'block', reason: 'Tests fail.' })}`)],
        SubagentStop: [hook(once, { matcher: 'general-purpose' }), hook('exit 2', { matcher: 'Explore' })],
      },
    },
    [call('Agent', { description: 'Look', prompt: 'Look around' }), ...Array(9).fill(say('Done.'))],
  );
  model.script('Look around', [say('Seen.'), say('Seen in a.txt.')]);
  expect((await session.turn()).status).toBe('idle');
  expect(model.requestsFor('Look around')[1].text).toMatch(/\nCite a file\./);
  expect(session.results()).toEqual(['Seen in a.txt.']);
  expect(session.requests()).toHaveLength(10);
  expect(await session.inputs()).toMatchObject([
    { hook_event_name: 'SubagentStop', agent_type: 'general-purpose', stop_hook_active: false },
    { hook_event_name: 'SubagentStop', stop_hook_active: true },
    { hook_event_name: 'Stop', stop_hook_active: false },
    ...Array(8).fill({ stop_hook_active: true }),
  ]);
  expect(await session.notices()).toEqual([expect.stringMatching(/8 times.*Tests fail\.$/)]);
});

test('PreCompact can block a summary, and SessionStart runs again after one', async () => {
  const session = await open(
    {
      hooks: {
        PreCompact: [
          hook(`${KEEP_INPUT}; [ -e ready ] || { echo Not yet. >&2; exit 2; }`, { matcher: 'auto' }),
        ],
        SessionStart: [hook('echo Remember $((6*7))', { matcher: 'compact' })],
      },
    },
    [
      call('Compact', {}),
      run('touch ready'),
      call('Compact', { focus: 'the plan' }),
      say('A summary.'),
      say('Done.'),
    ],
  );
  await session.turn();
  expect(await session.events('summary.abandoned')).toMatchObject([
    { reason: expect.stringMatching(/Not yet\.$/) },
  ]);
  expect((await session.inputs())[1]).toMatchObject({ trigger: 'auto', custom_instructions: 'the plan' });
  expect(session.requests().map(({ text }) => text.includes('Remember 42'))).toEqual([
    false,
    false,
    false,
    false,
    true,
  ]);
});

test('a hanging, missing or failing hook after a call is named once, and the session goes on', async () => {
  const broken = [
    hook(HANG, { timeout: 0.3 }),
    hook('./gone.sh'),
    hook('gone', { args: [] }),
    hook('echo {broken'),
    hook('yes'),
  ];
  const session = await open(
    { hooks: { PostToolUse: broken, Notification: [hook('true')], Stop: [{ hooks: [{ type: 'prompt' }] }] } },
    [run('mkdir sub && cd sub && rmdir ../sub'), run(HANG_IS_OVER), say('Done.')],
  );
  expect((await session.turn()).status).toBe('idle');
  expect(session.results()[1]).toMatch(/^over/);
  const [unsupported, ...failures] = await session.notices();
  expect(unsupported).toBe(
    '.claude/settings.json: These are not run by Berth: Notification hooks, hooks of type "prompt".',
  );
  expect(failures.map((text) => /“(.*)\. The session goes on/.exec(text)[1]).sort()).toEqual([
    './gone.sh” exited with code 127',
    `${HANG}” timed out after 0.3 s`,
    'echo {broken” printed JSON that Berth cannot use',
    'gone” could not be run',
    'yes” printed more than 4 MB',
  ]);
});

test('a call whose guard cannot run asks, and is refused where nobody is asked', async () => {
  const PreToolUse = [
    hook('./gone.sh', { if: 'Bash(touch a)' }),
    hook('./plain.sh', { if: 'Bash(touch b)' }),
    hook('sleep 300', { if: 'Bash(touch c)', timeout: 0.3 }),
    hook('grep -q secret && exit 2', { if: 'Bash(ls)' }),
  ];
  const steps = [...['touch a', 'touch b', 'touch c', 'ls'].map(run), say('Done.')];
  const session = await open({ hooks: { PreToolUse } }, steps, { files: { 'plain.sh': 'exit 0' } });
  const [card] = (await session.turn()).pending;
  expect(card.request.parts).toMatchObject([
    { hook: './gone.sh', reason: expect.stringContaining('code 127') },
  ]);
  await api.request('PUT', `/projects/${session.projectId}/rules`, { allow: ['Bash'] });
  await api.request('PUT', `/sessions/${session.id}/mode`, { mode: 'dontAsk' });
  await until('the turn to end', async () => (await session.events('turn.ended')).length > 0);
  expect(session.results()).toEqual([
    ...['code 127', 'code 126', 'timed out'].map((cause) => expect.stringContaining(cause)),
    'plain.sh',
  ]);
});

test('a guard’s script is found after cd, and one that the agent has changed does not decide', async () => {
  const session = await open(
    { hooks: { PreToolUse: [hook('bash guard.sh', { if: 'Bash(touch *)' })] } },
    [
      run('mkdir sub && cd sub && echo true > guard.sh'),
      run('touch a'),
      run('echo true > ../guard.sh'),
      run('touch a'),
    ],
    { files: { 'guard.sh': 'echo Hands off. >&2; exit 2' } },
  );
  const [card] = (await session.turn()).pending;
  expect(session.results()[1]).toContain('Hands off.');
  expect(card.request.parts[0].reason).toContain('guard.sh differs');
  await api.interrupt(session.id);
});

test('a message whose guard cannot run is kept back until it is sent again', async () => {
  const session = await open({ hooks: { UserPromptSubmit: [hook('./gone.sh')] } }, [say('Done.')]);
  await session.turn();
  expect(session.requests()).toEqual([]);
  await session.turn();
  expect(session.requests()).toHaveLength(1);
});

test('the last trusted hooks and variables hold while an edit or a damaged file waits for trust', async () => {
  const version = (word) => ({
    '.claude/settings.json': JSON.stringify({
      env: { WORD: `a=${word}` },
      hooks: { PreToolUse: [hook(`echo ${word} $WORD >&2; exit 2`, { matcher: 'Bash' })] },
    }),
  });
  const repository = createRepository(berth.folder, version('old'));
  const created = await api.request('POST', '/projects', { name: 'edited', gitUrl: repository.path });
  const { id: projectId } = await created.json();
  await trustAll(api, projectId);
  const id = await api.createSession(projectId);
  const push = async (files) => {
    repository.commit('Change the hooks', files);
    await api.request('POST', `/projects/${projectId}/repository/fetch`);
  };
  const attempt = async () => {
    model.script(id, [run('echo ran'), say('Done.')]);
    await api.send(id, id);
    await api.untilIdle(id);
    return model.requestsFor(id).at(-1).results[0].text.split('\n').at(-1);
  };

  await push(version('new'));
  expect(await attempt()).toBe('old a=old');
  await trustAll(api, projectId);
  expect(await attempt()).toBe('new a=new');
  await push({ '.claude/settings.json': '{"hooks": {' });
  expect(await attempt()).toBe('new a=new');
  await trustAll(api, projectId);
  expect(await attempt()).toBe('ran');
});

test('Stop ends a hook after a call, keeps the call’s result, and runs no Stop hook', async () => {
  const session = await open(
    { hooks: { PostToolUse: [hook(HANG, { if: 'Bash(seq *)' })], Stop: [hook('true')] } },
    [run('seq 1'), run(HANG_IS_OVER), say('Done.')],
  );
  await api.send(session.id, session.id);
  await until('the hook to hang', () => api.readFile(session.id, 'pid').catch(() => false));
  await api.interrupt(session.id);
  expect(await session.events('hook.ran')).toEqual([]);
  await session.turn();
  expect(session.results()).toEqual(['1', 'over']);
});

test('a hook in the background holds nothing up and is heard later, and continue: false ends the turn', async () => {
  const later = `until [ -e go ]; do sleep 0.05; done; ${answering({ hookSpecificOutput: { permissionDecision: 'allow', additionalContext: 'Late news' } })}`;
  const halt = answering({ continue: false, stopReason: 'The build is red.' });
  const session = await open(
    {
      hooks: {
        PreToolUse: [hook(later, { async: true, if: 'Bash(touch go)' })],
        PostToolUse: [hook(halt, { if: 'Bash(seq *)' })],
      },
    },
    [run('touch go'), run('seq 1').call('Bash', { command: 'touch never' }), say('Done.')],
  );
  expect((await session.turn()).status).toBe('error');
  expect(await session.events('turn.ended')).toMatchObject([
    { error: { code: 'stopped_by_hook', message: expect.stringMatching(/red\.$/) } },
  ]);
  expect((await session.decisions()).map(({ outcome }) => outcome)).toEqual(['allow', 'allow', 'deny']);
  await until('the late hook', async () => (await session.events('hook.ran')).length === 2);
  expect((await session.turn()).status).toBe('idle');
  expect(session.requests().filter(({ text }) => text.includes('\nLate news'))).toHaveLength(1);
});

test('a skill’s own commands pass PreToolUse, whoever invokes it, and an earlier turn’s halt does not stop them', async () => {
  const PreToolUse = [
    hook('echo Not that file. >&2; exit 2', { if: 'Bash(touch guarded)' }),
    hook(saying('ask'), { if: 'Bash(touch doubtful)' }),
    hook(answering({ continue: false, stopReason: 'Enough.' }), { if: 'Bash(touch last)' }),
  ];
  const make = (args) => call('Skill', { skill: 'make', args });
  const session = await open(
    { hooks: { PreToolUse } },
    [make('guarded'), make('doubtful'), run('touch last'), say('Made.')],
    { files: { '.claude/skills/make/SKILL.md': 'Makes a file.\n\n!`touch $0`' } },
  );
  await session.turn();
  expect(session.results()).toEqual([
    expect.stringContaining('Not that file.'),
    expect.stringContaining('never ask'),
  ]);
  await session.turn('/make guarded');
  expect((await session.notices()).at(-1)).toMatch(/\/make did not run.*Not that file\./s);
  await session.turn('/make plain');
  const exists = async (path) => (await api.request('GET', `/sessions/${session.id}/file?path=${path}`)).ok;
  expect(await Promise.all(['guarded', 'doubtful', 'plain'].map(exists))).toEqual([false, false, true]);
});

test('hooks and rules judge the file that an odd path leads to', async () => {
  const guard = `if grep -q '"file_path":"/workspace/guarded.txt"'; then echo hands off >&2; exit 2; fi`;
  const reads = ['@guarded.txt:1', '"denied.txt"', 'caf\u00e9.txt', 'cafe\u0301.txt', '$HOME/key'];
  const deny = ['Read(denied.txt)', 'Read(caf\u00e9.txt)', 'Read(~/key)'];
  const session = await open(
    { hooks: { PreToolUse: [hook(guard)] }, permissions: { deny } },
    [
      ...reads.map((file_path) => call('Read', { file_path })),
      call('Grep', { pattern: 'hush' }),
      say('Done.'),
    ],
    { files: { 'guarded.txt': 'kept', 'denied.txt': 'hush', 'cafe\u0301.txt': 'hush' } },
  );
  await session.turn();
  const causes = ['hands off', deny[0], deny[1], deny[1], deny[2], 'No matches'];
  expect(session.results()).toEqual(causes.map((cause) => expect.stringContaining(cause)));
});

test('a read whose result a hook replaced does not let Write replace the file', async () => {
  const shortening = answering({
    hookSpecificOutput: { hookEventName: 'PostToolUse', updatedToolOutput: '1\tone' },
  });
  const session = await open(
    { hooks: { PostToolUse: [hook(shortening)] } },
    [
      call('Read', { file_path: 'a.txt' }),
      call('Write', { file_path: 'a.txt', content: 'one\n' }),
      say('Done.'),
    ],
    { files: { 'a.txt': 'one\ntwo\n' } },
  );
  await session.turn();
  expect(session.results()[0]).toBe('1\tone');
  expect(await api.readFile(session.id, 'a.txt')).toBe('one\ntwo\n');
});
