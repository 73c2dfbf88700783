// Works a server until its log holds every type of event. A new type needs a few lines here.
import { z } from 'zod';
import { call, httpError, type ScriptedModel, type Step, say, think } from '@/e2e/model/scripted-model';
import type { Berth } from '@/e2e/support/berth';
import { hook, trustAll } from '@/e2e/support/hooks';
import { scriptTeam, senderOf } from '@/e2e/support/team';
import { until } from '@/e2e/support/until';
import type { EventType } from '@/lib/protocol/events';
import type { NewSession } from '@/lib/protocol/sessions';
import { type Facts, historyOf } from './releases';

const ACCOUNT = { email: 'member@example.com', password: 'a password for tests' };
const SECRET = 'a-secret-for-tests';
const FILES = {
  'a.txt': 'alpha\n',
  'CLAUDE.md': 'Keep lines short.\n',
  '.claude/skills/tidy/SKILL.md': '---\nname: tidy\ndescription: Tidies a file.\n---\nSort its lines.\n',
  '.claude/settings.json': JSON.stringify({
    permissions: { deny: ['Bash(rm *)'] },
    hooks: {
      SessionStart: [hook('echo "export GREETING=hello" >>"$CLAUDE_ENV_FILE"')],
      PreToolUse: [hook('sleep 2', { matcher: 'Glob' })],
    },
  }),
};

const created = z.looseObject({ id: z.string() });
const withToken = z.object({ token: z.string() });
const bash = (command: string, more = {}): Step => call('Bash', { command, ...more });

export async function playEveryEvent(berth: Berth, model: ScriptedModel): Promise<Facts> {
  const { api } = berth;
  const sessions: Facts['sessions'] = {};
  const steps: Record<'lead' | 'helper', Step[]> = { lead: [], helper: [] };
  scriptTeam(model, steps);
  model.chore('title', say('A recorded session'));
  model.chore('status', say('Trying every tool'));

  async function ask(method: string, path: string, body?: unknown): Promise<unknown> {
    const response = await api.request(method, path, body);
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path} answered ${response.status}: ${text}`);
    return text && JSON.parse(text);
  }
  const logged = (id: string, type: EventType): Promise<unknown> =>
    until(type, async () => (await api.events(id)).some((event) => event.type === type));
  async function turn(id: string, text: string, ...script: Step[]): Promise<void> {
    steps.lead.push(...script);
    await api.send(id, text);
    await api.untilIdle(id);
  }
  function keep(name: string, id: string): void {
    const last = model.requests.findLast((request) => senderOf(request) === 'lead');
    sessions[name] = { id, events: [], history: last ? historyOf(last) : [] };
  }
  async function checkpointOf(id: string): Promise<string | undefined> {
    const list = z.object({ checkpoints: z.array(created) });
    return (await api.json(list, 'GET', `/sessions/${id}/checkpoints`)).checkpoints.at(-1)?.id;
  }

  const project = await api.createProject(FILES, 'recorded');
  await trustAll(api, project);
  await ask('PUT', `/projects/${project}/setup`, { command: 'echo Ready.' });
  await ask('PUT', `/projects/${project}/variables/KEY`, { value: SECRET, secret: true });
  await ask('PUT', `/projects/${project}/rules`, { allow: ['Bash(ls *)'], ask: [], deny: ['Read(/.env)'] });
  const member = await api.json(created, 'POST', '/users', {
    email: ACCOUNT.email,
    name: 'Test member',
    role: 'member',
  });
  await ask('PUT', `/projects/${project}/members/${member.id}`, { role: 'developer' });
  const { token } = await api.json(withToken, 'POST', `/users/${member.id}/tokens`, { name: 'recorded' });
  const link = await api.json(z.object({ url: z.url() }), 'POST', `/users/${member.id}/password-link`);
  await ask('POST', '/password-link/use', {
    token: new URL(link.url).hash.slice(1),
    password: ACCOUNT.password,
  });
  async function open(options: Omit<NewSession, 'projectId'> = {}): Promise<string> {
    const id = await api.createSession(project, options);
    await ask('PUT', `/sessions/${id}/file?path=notes.txt`, Buffer.from(`Notes of ${id}`));
    return id;
  }

  const tools = await open({ model: { size: 'main' } });
  await turn(tools, '/compact');
  await turn(
    tools,
    'Try every tool.',
    httpError(529),
    think('Look first.').say('Looking.').call('Read', { file_path: 'a.txt' }),
    call('Edit', { file_path: 'a.txt', old_string: 'alpha', new_string: 'beta' }),
    call('Skill', { skill: 'tidy' }),
    call('Glob', { pattern: '*.txt' }),
    call('TodoWrite', { todos: [{ content: 'Try tools', status: 'completed', activeForm: 'Trying tools' }] }),
    bash('rm a.txt'),
    // The scripted model's own address, which the proxy refuses as a private one.
    bash(`curl -sp --noproxy '' ${model.url}`),
    call('Agent', { description: 'Look around', prompt: 'Say what is here.' }),
    say('Two text files.'),
    bash('sleep 600', { run_in_background: true }),
    bash('chmod 0 ~/.berth/checkpoints'),
  );
  await api.interrupt(tools);
  await turn(tools, 'Clear up.', bash('chmod 700 ~/.berth/checkpoints'), call('KillShell', { id: '1' }));
  await turn(tools, '/cost');
  await ask('PUT', `/sessions/${tools}/owner`, { userId: member.id });
  await berth.as(token).request('POST', `/handovers/${tools}`, { decision: 'accept' });
  const share = await api.json(withToken, 'POST', `/sessions/${tools}/shares`, { audience: 'public' });
  keep('tools', tools);

  const rewound = await open();
  await turn(rewound, 'Write a file.', call('Write', { file_path: 'b.txt', content: 'first' }));
  await turn(rewound, '/compact', say('<summary>A file was written.</summary>'));
  await turn(rewound, 'Change it.', bash('echo second >b.txt'));
  await ask('POST', `/sessions/${rewound}/rewind`, {
    checkpointId: await checkpointOf(rewound),
    scope: 'both',
  });
  await turn(rewound, 'Leave it.');
  keep('rewound', rewound);

  const fork = await api.json(created, 'POST', `/sessions/${rewound}/forks`, {
    checkpointId: await checkpointOf(rewound),
  });
  await ask('PUT', `/sessions/${fork.id}/file?path=notes.txt`, Buffer.from(`Notes of ${fork.id}`));
  await turn(fork.id, 'Go another way.');
  await ask('POST', `/sessions/${fork.id}/archive`);
  keep('archived', fork.id);

  const team = await open({ team: true });
  steps.helper.push(
    say('Ready.'),
    bash('echo done >c.txt'),
    call('TaskUpdate', { taskId: '1', status: 'completed' }),
  );
  await turn(team, 'Get help.', call('SpawnTeammate', { name: 'helper', role: 'writer', prompt: 'Help.' }));
  await ask('POST', `/sessions/${team}/tasks`, { subject: 'Add a file', description: 'Name it c.txt.' });
  await logged(team, 'team.rested');
  await api.untilIdle(team);
  await api.interrupt(team);
  keep('team', team);

  const waiting = await open({ mode: 'plan' });
  const plan = `/sessions/${waiting}/plan`;
  await ask('PUT', `${plan}/next-mode`, { mode: 'default' });
  await turn(waiting, 'Plan it.', call('ExitPlanMode', { plan: '1. Touch a file.' }), bash('touch first'));
  await ask('POST', `${plan}/comments`, { version: 1, text: 'Which one?' });
  await ask('POST', `${plan}/versions`, { version: 1, text: '1. Touch the file named approved.' });
  await ask('POST', `${plan}/reviews`, { version: 2, decision: 'approve' });
  await until('the card', async () => (await api.session(waiting)).pending[0]?.kind === 'tool');
  await api.interrupt(waiting);
  await turn(waiting, 'Use the name in the plan.', bash('touch approved'));
  keep('waiting', waiting);

  // Killed twice in one turn: the first is in the log, and the second is for a later version to recover from.
  const running = await open();
  const started = async (name: string): Promise<boolean> =>
    (await api.request('GET', `/sessions/${running}/file?path=${name}`)).ok;
  steps.lead.push(bash('touch first; sleep 600'), bash('touch second; sleep 600'));
  await api.send(running, 'Wait.');
  await until('the first command', () => started('first'));
  await berth.kill();
  await berth.restart();
  await until('the second command', () => started('second'));
  keep('running', running);

  for (const session of Object.values(sessions)) session.events = await api.events(session.id);
  const paths = [
    ...['', '/members', '/rules', '/variables', '/trust'].map((part) => `/projects/${project}${part}`),
    `/shared/${share.token}`,
    `/sessions/${rewound}/checkpoints`,
    `/sessions/${team}/tasks`,
    plan,
    '/audit?category=people',
  ];
  const answers: Facts['answers'] = {};
  for (const path of paths) answers[path] = await ask('GET', path);
  return { sessions, answers, account: { ...ACCOUNT, token }, secret: SECRET };
}
