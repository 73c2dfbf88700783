// Tries every route of the OpenAPI document as every kind of caller. A new route needs nothing here;
// a new kind of access needs a row in EXPECTED, which is written from the docs and shares no code with the guards.
import { beforeAll, expect, test } from 'vitest';
import { call } from '@/e2e/model/scripted-model';
import { addPerson } from '@/e2e/support/people';
import { sharedBerth } from '@/e2e/support/shared-berth';

/** The owner and the driver are developers. The stranger is signed in but not in the project; nobody is signed out. */
const CALLERS = 'admin maintainer owner driver developer reviewer stranger nobody'.split(' ');

/** By access, then by what `{id}` names: the answer to each of CALLERS. */
const EXPECTED = {
  public: { nothing: 'yes yes yes yes yes yes yes yes' },
  user: { nothing: 'yes yes yes yes yes yes yes 401' },
  admin: { nothing: 'yes 403 403 403 403 403 403 401' },
  'self-or-admin': { "owner's user": 'yes 404 yes 404 404 404 404 401' },
  'token-owner-or-admin': { "owner's token": 'yes 404 yes 404 404 404 404 401' },
  'project:view': { project: 'yes yes yes yes yes yes 404 401' },
  'project:work': { project: 'yes yes yes yes yes 403 404 401' },
  'project:manage': { project: 'yes yes 403 403 403 403 404 401' },
  'session:review': {
    'private session': 'yes 404 yes yes 404 404 404 401',
    'planning private session': 'yes yes yes yes yes yes 404 401',
    'open session': 'yes yes yes yes yes yes 404 401',
  },
  'session:view': {
    'private session': 'yes 404 yes yes 404 404 404 401',
    'open session': 'yes yes yes yes yes yes 404 401',
  },
  'session:drive': {
    'private session': 'yes 404 yes yes 404 404 404 401',
    'open session': 'yes yes yes yes 403 403 404 401',
  },
  'session:manage': {
    'private session': 'yes 404 yes 403 404 404 404 401',
    'open session': 'yes 403 yes 403 403 403 404 401',
  },
  'approval:answer': {
    'private approval': 'yes 404 yes yes 404 404 404 401',
    'open approval': 'yes yes yes yes 403 403 404 401',
  },
};

const { model, berth } = await sharedBerth();
let routes;
const people = {};

beforeAll(async () => {
  for (const name of CALLERS.slice(0, -1)) {
    people[name] = await addPerson(berth.api, {
      name,
      installationRole: name === 'admin' ? 'admin' : 'member',
    });
  }
  people.nobody = { api: berth.as() };
  routes = routesOf(await (await berth.as().request('GET', '/openapi.json')).json());
});

function routesOf({ paths }) {
  return Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({
      method: method.toUpperCase(),
      path: path.replace('/api/v1', ''),
      access: operation['x-access'],
      summary: operation.summary,
    })),
  );
}

test("a socket's frames are published as its request and its answer 101", async () => {
  const { paths } = await (await berth.as().request('GET', '/openapi.json')).json();
  const { requestBody, responses } = paths['/api/v1/sessions/{id}/stream'].get;
  expect(JSON.stringify(requestBody)).toContain('"watch"');
  for (const type of ['turn.ended', 'reply.delta'])
    expect(JSON.stringify(responses[101])).toContain(`"${type}"`);
});

/** A route about one project or session must state an access that looks at which one it is. */
function lacksAccess({ path, access }) {
  const about = /^\/(project|session|approval)s\/\{/.exec(path)?.[1];
  return !Object.hasOwn(EXPECTED, access) || (about && access !== 'admin' && !access.startsWith(`${about}:`));
}

async function succeed(api, ...request) {
  const response = await api.request(...request);
  expect(response.ok, await response.clone().text()).toBe(true);
  return response.json();
}

async function makeProject() {
  const { id } = await succeed(people.maintainer.api, 'POST', '/projects', { name: 'tried' });
  for (const name of ['owner', 'driver', 'developer', 'reviewer']) {
    const role = name === 'reviewer' ? name : 'developer';
    await succeed(berth.api, 'PUT', `/projects/${id}/members/${people[name].id}`, { role });
  }
  return id;
}

async function makeSession(openToProject, mode = 'default') {
  const id = await people.owner.api.createSession(await subject('project'), { mode });
  await succeed(berth.api, 'PATCH', `/sessions/${id}/access`, { openToProject });
  await succeed(berth.api, 'PUT', `/sessions/${id}/drivers/${people.driver.id}`);
  return id;
}

async function makeApproval(openToProject) {
  const id = await makeSession(openToProject);
  model.script(id, [call('Bash', { command: 'node -p 1' })]);
  await berth.api.send(id, id);
  return (await berth.api.untilIdle(id)).pending[0].id;
}

async function makePlanningSession() {
  const id = await makeSession(false, 'plan');
  model.script(id, [call('ExitPlanMode', { plan: 'Do it.' })]);
  await berth.api.send(id, id);
  await berth.api.untilIdle(id);
  return id;
}

const MAKERS = {
  nothing: () => 'nothing',
  "owner's user": () => people.owner.id,
  "owner's token": async () =>
    (await succeed(berth.api, 'POST', `/users/${people.owner.id}/tokens`, { name: 'tried' })).id,
  project: makeProject,
  'private session': () => makeSession(false),
  'planning private session': makePlanningSession,
  'open session': () => makeSession(true),
  'private approval': () => makeApproval(false),
  'open approval': () => makeApproval(true),
};
const made = new Map();

async function subject(kind) {
  if (!made.has(kind)) made.set(kind, await MAKERS[kind]());
  return made.get(kind);
}

/** The status if the access check turns the caller away, and "yes" if the request gets past it. */
async function answerTo(caller, { method, path }, kind) {
  const id = await subject(kind);
  // Access is checked before the body is read, so a broken body keeps most handlers from changing anything.
  const body = method === 'GET' ? undefined : '{';
  const address = path.replace('{id}', id).replaceAll(/\{\w+\}/g, 'nothing');
  const response = await people[caller].api.request(method, address, body);
  const text = await response.text();
  if (method === 'DELETE' && response.ok && kind !== 'nothing') made.clear();

  // A 404 about anything else, such as the made-up member or a plan that is not there, comes from the handler.
  const hidden = response.status === 404 && text.includes(`"No such ${kind.split(' ').at(-1)}."`);
  return hidden || [401, 403, 429, 500].includes(response.status) ? String(response.status) : 'yes';
}

async function row(answer) {
  const answers = [];
  for (const caller of CALLERS) answers.push(await answer(caller));
  return answers.join(' ');
}

test('every route states an access that fits its path', () => {
  expect(routes).toContainEqual(
    expect.objectContaining({ method: 'DELETE', path: '/sessions/{id}', access: 'session:manage' }),
  );
  expect(routes.filter(lacksAccess)).toEqual([]);

  const get = (operation) => ({ get: operation });
  const paths = {
    '/unstated': get({}),
    '/unknown': get({ 'x-access': 'some' }),
    '/sessions/{id}/loose': get({ 'x-access': 'user' }),
  };
  expect(routesOf({ paths }).filter(lacksAccess)).toHaveLength(3);
});

test('every route lets in exactly the callers whom its access names', { timeout: 180_000 }, async () => {
  const [seen, expected] = [{}, {}];
  for (const route of routes) {
    for (const [kind, answers] of Object.entries(EXPECTED[route.access])) {
      const name = `${route.method} ${route.path} (${route.access}; ${kind})`;
      expected[name] = answers;
      seen[name] = await row((caller) => answerTo(caller, route, kind));
    }
  }
  expect(seen).toEqual(expected);
});

test('every socket does too', async () => {
  const sockets = routes.filter(({ summary }) => summary.startsWith('A WebSocket'));
  expect(sockets.map(({ path }) => path)).toEqual(
    expect.arrayContaining(['/sessions/{id}/stream', '/approvals/live']),
  );
  for (const { path, access } of sockets) {
    for (const [kind, answers] of Object.entries(EXPECTED[access])) {
      const address = path.replace('{id}', await subject(kind));
      const seen = await row((caller) =>
        people[caller].api.socket(address).then(
          (socket) => socket.close().then(() => 'yes'),
          (error) => error.message.slice(-3),
        ),
      );
      expect(seen, `${path} (${kind})`).toBe(answers);
    }
  }
});
