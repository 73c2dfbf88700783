// Claude Code and opencode, each with an environment made here, a new home folder and a dummy key.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { rgPath } from '@vscode/ripgrep';
import { createRepository } from '@/e2e/support/repository';
import { packageFile } from '@/server/platform/package-files';
import { memoryOf } from './memory';
import { type Conversation, MODEL, type TimedModel } from './timed-model';
import {
  type Action,
  claudeCall,
  opencodeCall,
  repositoryFiles,
  STEPS,
  TASK,
  type ToolCall,
} from './workload';

const FOLDER = packageFile('.cache', 'peers');
export const KEY = 'dummy-key';
const LIMIT_MS = 5 * 60_000;

export interface Peer {
  name: string;
  version: string;
  /** The maker's package that holds the program for this machine, and its place in there. */
  package: string;
  program: string;
  call(step: Action, root: string): ToolCall;
  args(task: string): string[];
  env(modelUrl: string): Record<string, string>;
}

export const CLAUDE_CODE: Peer = {
  name: 'Claude Code',
  version: '2.1.358',
  package: `@anthropic-ai/claude-code-linux-${process.arch}`,
  program: 'claude',
  call: claudeCall,
  args: (task) => ['-p', task, '--model', MODEL, '--allowedTools', 'Read,Grep,Glob,Edit,Bash'],
  env: (url) => ({
    ANTHROPIC_API_KEY: KEY,
    ANTHROPIC_BASE_URL: url,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  }),
};

export const OPENCODE: Peer = {
  name: 'opencode',
  version: '1.19.5',
  package: `opencode-linux-${process.arch}`,
  program: 'bin/opencode',
  call: opencodeCall,
  args: (task) => ['run', '--model', `anthropic/${MODEL}`, task],
  env: (url) => ({
    OPENCODE_DISABLE_AUTOUPDATE: '1',
    OPENCODE_DISABLE_MODELS_FETCH: '1',
    OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
    OPENCODE_CONFIG_CONTENT: JSON.stringify({
      provider: { anthropic: { options: { baseURL: `${url}/v1`, apiKey: KEY }, models: { [MODEL]: {} } } },
    }),
  }),
};

const folderOf = ({ name, version }: Peer): string => join(FOLDER, `${name.replace(' ', '-')}-${version}`);
export const programOf = (peer: Peer): string =>
  join(folderOf(peer), 'node_modules', peer.package, peer.program);

/** Outside the project's dependencies, and without install scripts. */
export function install(peer: Peer): void {
  if (existsSync(programOf(peer))) return;
  mkdirSync(folderOf(peer), { recursive: true });
  writeFileSync(join(folderOf(peer), 'package.json'), '{}');
  const args = ['install', '--ignore-scripts', '--no-audit', '--no-fund', `${peer.package}@${peer.version}`];
  execFileSync('npm', args, { cwd: folderOf(peer), stdio: ['ignore', 'ignore', 'inherit'] });
}

export interface Run {
  conversation: Conversation;
  startedAt: number;
  /** In MiB, at the last step. */
  rss?: number;
}

export async function runPeer(peer: Peer, model: TimedModel, marker: string): Promise<Run> {
  const home = mkdtempSync(join(tmpdir(), 'berth-peer-'));
  const root = createRepository(home, repositoryFiles()).path;
  const conversation = model.play({ marker, calls: STEPS.map((step) => peer.call(step, root)) });
  const path = [dirname(rgPath), dirname(process.execPath), '/usr/bin', '/bin'].join(':');
  const env = { PATH: path, HOME: home, TMPDIR: home, PWD: root, SHELL: '/bin/bash', ...peer.env(model.url) };

  const startedAt = performance.now();
  const child = spawn(programOf(peer), peer.args(`${TASK} ${marker}`), {
    cwd: root,
    env,
    stdio: ['ignore', 'pipe', 'pipe'],
    timeout: LIMIT_MS,
  });
  let output = '';
  for (const stream of [child.stdout, child.stderr])
    stream.on('data', (chunk: Buffer) => (output += chunk.toString()));
  const exited = once(child, 'exit');
  try {
    const early = await Promise.race([conversation.lastAsked, exited]);
    if (early)
      throw new Error(`${peer.name} ended after ${conversation.steps.length} steps: ${output.slice(-1000)}`);
    const rss = memoryOf(child.pid, 'Rss');
    conversation.finish();
    await exited;
    return { conversation, startedAt, rss };
  } finally {
    child.kill();
    rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  }
}
