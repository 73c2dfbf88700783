import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { readDevcontainer } from './devcontainer-file';

const read = (value) => readDevcontainer(typeof value === 'string' ? value : JSON.stringify(value));

function run(postCreateCommand) {
  const { status, stdout } = spawnSync('bash', ['-c', read({ postCreateCommand }).command], {
    encoding: 'utf8',
  });
  return [status, stdout];
}

test('a string goes through a shell, a list does not, and an object fails if one of its commands does', () => {
  expect(run(`echo "it's" && echo \${containerWorkspaceFolder} \${UNSET:-x}`)).toEqual([
    0,
    "it's\n/workspace x\n",
  ]);
  expect(run(['printf', '%s|', '$HOME && a', "it's", ''])).toEqual([0, "$HOME && a|it's||"]);
  expect(run({ "the app's": 'exit 3', tools: ['true'] })).toEqual([3, "the app's exited with code 3\n"]);
  expect(run({ one: 'true', two: ['echo', 'two'], none: '' })).toEqual([0, 'two\n']);
});

test("comments and trailing commas are read, and the server's environment is not", () => {
  const text =
    '// Tools\n{"name": "x", "image": "node:${localEnv:PATH:24}", /* */ "postCreateCommand": ["a", "${localEnv:HOME}"],}';
  expect(read(text)).toEqual({
    image: 'node:24',
    command: "a ''",
    warnings: ['"${localEnv:HOME}" is left empty.'],
  });
});

test.each([
  [{ features: {}, runArgs: ['--privileged'], customizations: {} }, /ignores "features", "runArgs"\.$/],
  [{ initializeCommand: 'touch x' }, /"initializeCommand" never runs here/],
  [{ build: { dockerfile: '../../Dockerfile' } }, /"build" is not used: .* is outside the repository/],
  [{ build: { context: '..' } }, /"dockerfile": It is missing/],
  [{ dockerComposeFile: 'compose.yaml' }, /"service": It is missing/],
  [{ forwardPorts: ['db'] }, /"forwardPorts" is not used/],
  [{ containerEnv: { PATH: '/x' } }, /"PATH" is ignored/],
  [{ image: 7 }, /"image" is not used: it must be a string/],
  [{ image: 'Node 24' }, /"Node 24" is not a name/],
  [{ image: 'a1' }, /reads as an id/],
  [{ image: 'docker.io/library/berth-project:1' }, /is built from a project's Dockerfile/],
  [{ postCreateCommand: ['npm', 1] }, /"postCreateCommand" is not used/],
  ['{\n"image": "node"\n"name": "x"}', /Line 3 is not valid JSON/],
  ['[]', /not a JSON object/],
])('%j gives nothing but a warning', (value, warning) => {
  expect(read(value)).toEqual({ warnings: [expect.stringMatching(warning)] });
});

test.each([
  'node',
  'node:24',
  'localhost:5000/a',
  'registry.example/a/b-c:1.2_x',
  `a/b@sha256:${'0'.repeat(64)}`,
])('%s names an image', (image) => expect(read({ image })).toEqual({ image, warnings: [] }));
