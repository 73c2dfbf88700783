// Writes the types of the API's routes for the browser, from the OpenAPI document of this checkout's server.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import openapiTypes, { astToString } from 'openapi-typescript';
import { buildIfStale } from './build/incremental.mjs';
import { build } from './build/parts.mjs';
import { main, root } from './processes.mjs';

/** @typedef {import('openapi-typescript').OpenAPI3} Document */

const PREFIX = '/api/v1';

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const address = server.address();
  await once(server.close(), 'close');
  if (!address || typeof address === 'string') throw new Error('The system gave no port.');
  return address.port;
}

/** The routes are made from running services, so only a started server can describe them. */
async function fetchDocument() {
  const folder = mkdtempSync(join(tmpdir(), 'berth-api-'));
  const port = await freePort();
  const server = spawn(process.execPath, [join(root, 'dist', 'berth.js'), 'serve'], {
    cwd: folder,
    // No key, no model, and a Docker engine that is not there: it starts nothing and asks nobody.
    env: {
      PATH: process.env.PATH,
      HOME: folder,
      HOST: '127.0.0.1',
      PORT: String(port),
      BERTH_DATA_DIR: join(folder, 'data'),
      BERTH_SANDBOX: 'docker',
      DOCKER_HOST: `unix://${join(folder, 'no-engine')}`,
      BERTH_LOCAL_MODEL_PORTS: 'none',
    },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const closed = once(server, 'close');
  let complaints = '';
  server.stderr.setEncoding('utf8').on('data', (text) => (complaints += text));
  try {
    for await (const line of createInterface(server.stdout)) {
      if (!line.startsWith('Berth is listening')) continue;
      const answer = await fetch(`http://127.0.0.1:${port}${PREFIX}/openapi.json`);
      if (!answer.ok) throw new Error(`Berth could not describe its API: ${await answer.text()}`);
      return await answer.text();
    }
    await closed;
    throw new Error(`Berth did not start, so its API's types could not be written:\n${complaints}`);
  } finally {
    server.kill('SIGKILL');
    server.stdout.resume();
    await closed;
    rmSync(folder, { recursive: true, force: true });
  }
}

/**
 * A field that takes any value is described as optional, though zod's type requires it.
 * @param {string} _key
 * @param {{ type?: unknown, properties?: Record<string, object>, required?: string[] } | null} value
 */
function requireUnknowns(_key, value) {
  if (value?.type !== 'object' || !value.properties) return value;
  const unknowns = Object.entries(value.properties)
    .filter(([, schema]) => Object.keys(schema).every((keyword) => keyword === 'description'))
    .map(([name]) => name);
  return { ...value, required: [...(value.required ?? []), ...unknowns] };
}

/** @param {string} target */
async function writeTypes(target) {
  await build(['server']);
  /** @type {Document} */
  const document = JSON.parse(await fetchDocument(), requireUnknowns);
  const routes = Object.entries(document.paths ?? {}).map(([path, item]) => [
    path.slice(PREFIX.length),
    item,
  ]);
  writeFileSync(target, astToString(await openapiTypes({ ...document, paths: Object.fromEntries(routes) })));
}

await main(() =>
  buildIfStale(
    {
      name: 'api-types',
      inputs: ['server', 'lib', 'package-lock.json', 'scripts/api-types.mjs'],
      output: '.cache/api-types.d.ts',
      build: writeTypes,
    },
    root,
  ),
);
