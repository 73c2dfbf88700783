import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import iconv from 'iconv-lite';
import { afterEach, beforeEach, describe, expect, it } from 'vitest';
import { packageFile } from './package-files';
import { readSettings } from './settings';

let cwd;
beforeEach(() => {
  cwd = mkdtempSync(join(tmpdir(), 'berth-settings-'));
});
afterEach(() => rmSync(cwd, { recursive: true }));

function fromFile(content, env = {}) {
  writeFileSync(join(cwd, '.env'), content);
  return readSettings(env, cwd);
}

describe('the built-in endpoint', () => {
  const local = 'http://127.0.0.1:8000/v1';
  it.each([
    [{ OPENAI_API_KEY: 'o' }, { api: 'openai-responses', apiKey: 'o' }],
    [
      { OPENAI_API_KEY: 'o', OPENAI_BASE_URL: local },
      { api: 'openai-chat', apiKey: 'o', baseUrl: local },
    ],
    [{ OPENAI_BASE_URL: local }, { api: 'openai-chat', apiKey: undefined }],
    [{ GEMINI_API_KEY: 'g' }, { api: 'gemini', apiKey: 'g' }],
    [{ GOOGLE_GEMINI_BASE_URL: 'http://127.0.0.1:9/' }, { baseUrl: 'http://127.0.0.1:9/v1beta' }],
    [{ GOOGLE_GEMINI_BASE_URL: local }, { api: 'gemini', baseUrl: local }],
    [
      { GEMINI_API_KEY: 'g', OPENAI_BASE_URL: local },
      { api: 'gemini', apiKey: 'g', baseUrl: undefined },
    ],
    [
      { GEMINI_API_KEY: 'g', OPENAI_API_KEY: 'o' },
      { api: 'anthropic', apiKey: undefined },
    ],
    [
      { ANTHROPIC_API_KEY: 'a', OPENAI_API_KEY: 'o', ANTHROPIC_WORKSPACE_ID: 'w' },
      { apiKey: 'a', workspaceId: 'w' },
    ],
    [
      { ANTHROPIC_BASE_URL: local, OPENAI_API_KEY: 'o' },
      { api: 'anthropic', apiKey: undefined },
    ],
    [
      { BERTH_MODEL_API: 'gemini', ANTHROPIC_API_KEY: 'a' },
      { api: 'gemini', apiKey: undefined },
    ],
    [
      { BERTH_MODEL_API: 'bedrock', AWS_REGION: 'eu-west-1' },
      { api: 'bedrock', region: 'eu-west-1' },
    ],
  ])('of %o is %o', (env, model) => {
    expect(readSettings(env, cwd).model).toMatchObject(model);
  });

  it('names the APIs when given another', () => {
    expect(() => readSettings({ BERTH_MODEL_API: 'openai' }, cwd)).toThrow(/BERTH_MODEL_API.*openai-chat/);
  });
});

describe('settings', () => {
  it('default to this machine only, with no key', () => {
    expect(readSettings({}, cwd)).toEqual({
      host: '127.0.0.1',
      port: 3000,
      publicUrl: 'http://127.0.0.1:3000',
      previewDomain: 'localhost',
      proxyHops: 0,
      dataDir: expect.stringMatching(/^\/.*\/berth$/),
      checkpointMb: 1024,
      teammateIdleSeconds: 1800,
      workspaceMb: 20_480,
      drainSeconds: 8,
      pollSeconds: 60,
      sandbox: {
        backend: 'auto',
        idleSeconds: 900,
        kubernetes: expect.objectContaining({ checksNetwork: true, volumeGb: 24 }),
      },
      model: { api: 'anthropic', localPorts: [11_434, 8080] },
      network: {},
    });
  });

  it('take the environment over the file, and treat an empty value as unset', () => {
    const file = 'PORT=1\nBERTH_MODEL=from-file\nHOST=\nANTHROPIC_API_KEY=from-file';
    expect(fromFile(file, { PORT: '2', BERTH_MODEL: ' ', ANTHROPIC_AUTH_TOKEN: 'from-env' })).toMatchObject({
      host: '127.0.0.1',
      port: 2,
      model: { model: 'from-file', apiKey: 'from-env' },
    });
  });

  it.each([
    [{ HOST: '0.0.0.0', PORT: '80' }, { publicUrl: 'http://127.0.0.1' }],
    [{ HOST: '[::1]' }, { host: '::1', publicUrl: 'http://[::1]:3000' }],
    [{ BERTH_PUBLIC_URL: 'https://Berth.example.com:443/' }, { publicUrl: 'https://berth.example.com' }],
    [{ BERTH_DATA_DIR: '~/berth data' }, { dataDir: join(homedir(), 'berth data') }],
    [{ BERTH_SANDBOX: 'Docker' }, { sandbox: { backend: 'docker' } }],
    [{ BERTH_WORKSPACE_MB: '4096' }, { sandbox: { kubernetes: { volumeGb: 6 } } }],
    [{ BERTH_CONTEXT_TOKENS: '128,000' }, { model: { contextTokens: 128_000 } }],
    [{ ANTHROPIC_BASE_URL: 'https://example.com/api/' }, { model: { baseUrl: 'https://example.com/api' } }],
    [{ https_proxy: 'proxy.example.com:3128' }, { network: { httpsProxy: 'http://proxy.example.com:3128' } }],
  ])('read %j as people mean it', (env, expected) => {
    expect(readSettings(env, cwd)).toMatchObject(expected);
  });

  it.each([
    ['PORT', '80a'],
    ['PORT', '65536'],
    ['PORT', '0x50'],
    ['HOST', 'localhost:3000'],
    ['HOST', '300.1.1.1'],
    ['BERTH_PUBLIC_URL', 'berth.example.com'],
    ['BERTH_PUBLIC_URL', 'https://example.com/berth'],
    ['BERTH_DATA_DIR', '$HOME/berth'],
    ['BERTH_DATA_DIR', packageFile('package.json')],
    ['BERTH_SANDBOX', 'none'],
    ['BERTH_SANDBOX_IDLE_SECONDS', '15m'],
    ['BERTH_SANDBOX_IDLE_SECONDS', '9999999'],
    ['BERTH_CONTEXT_TOKENS', '200.000'],
    ['BERTH_MODEL', '“claude”'],
    ['BERTH_IMAGE', 'my image'],
    ['DOCKER_HOST', '/var/run/docker.sock'],
    ['NODE_EXTRA_CA_CERTS', 'missing.pem'],
  ])('refuse %s=%s by name', (name, value) => {
    expect(() => readSettings({ [name]: value }, cwd)).toThrow(`${name} in the environment must be`);
  });

  it('name every unusable value at once, with the place where it was set', () => {
    expect(() => fromFile('PORT=x', { BERTH_SANDBOX: 'y' })).toThrow(
      `PORT in ${cwd}/.env must be a whole number from 1 to 65535, not "x".\n` +
        'BERTH_SANDBOX in the environment must be one of auto, docker, bubblewrap, kubernetes, not "y".',
    );
  });

  it.each([
    'ANTHROPIC_API_KEY=hunter2 x',
    'BERTH_ADMIN_TOKEN=“hunter2”',
    'HTTPS_PROXY=socks5://me:hunter2@proxy',
    'ANTHROPIC_BASE_URL=hunter2',
    'PORT=3000ANTHROPIC_API_KEY=hunter2',
    'ANTHROPIC_API_KEY="hunter2',
    'hunter2',
  ])('keep the secret out of the message for %s', (line) => {
    expect(() => fromFile(line)).toThrow(/^(?!.*hunter2).*\.env/s);
  });
});

describe('a .env file', () => {
  const text = 'PORT=8080\nBERTH_DATA_DIR=données\nANTHROPIC_API_KEY=key\n';
  const crlf = text.replaceAll('\n', '\r\n');

  it.each([
    ['a byte order mark', `\uFEFF${text}`],
    ['a mark on each of two joined files', `\uFEFFHOST=\n\uFEFF${text}`],
    ['CRLF', crlf],
    ['CR', text.replaceAll('\n', '\r')],
    ['UTF-16 from PowerShell', iconv.encode(crlf, 'utf-16le', { addBOM: true })],
    ['big-endian UTF-16', iconv.encode(text, 'utf-16be', { addBOM: true })],
    ['UTF-16 without a mark', iconv.encode(text, 'utf-16le')],
    ['UTF-32', iconv.encode(text, 'utf-32le', { addBOM: true })],
    ['Windows-1252', iconv.encode(text, 'windows-1252')],
    ['quotes', text.replace(/=(.*)/g, '="$1"')],
    ['export, spaces and comments', `# top\n\n${text.replace(/(.*)=(.*)/g, "  export $1 = '$2' # it's so")}`],
    ['comments after bare values', text.replaceAll('\n', '\t# note\n')],
    ["another program's long value", `PEM="one\nPORT=1\ntwo"\n${text.trim()}`],
  ])('reads the same with %s', (_form, content) => {
    expect(fromFile(content)).toMatchObject({
      port: 8080,
      dataDir: join(cwd, 'données'),
      model: { apiKey: 'key' },
    });
  });

  it.each([
    ['a#b=c$d\\n', 'a#b=c$d\\n'],
    ['"a\\"b\\n"', 'a"b\\n'],
    [' # none yet', undefined],
  ])('keeps the value %s literal', (written, value) => {
    expect(fromFile(`ANTHROPIC_API_KEY=${written}`).model.apiKey).toBe(value);
  });

  it('is refused with the number of a line that is not an assignment', () => {
    expect(() => fromFile('HOST=localhost\n\nPORT: 8080')).toThrow('line 3 is not NAME=value');
  });

  it('may be a Python environment, which is passed over', () => {
    mkdirSync(join(cwd, '.env'));
    expect(readSettings({}, cwd).port).toBe(3000);
  });

  it('works with every line of the example switched on', () => {
    const example = readFileSync(packageFile('.env.example'), 'utf8').replace(/^# (?=\w+=)/gm, '');
    expect(fromFile(example).publicUrl).toBe('https://berth.example.com');
  });
});
