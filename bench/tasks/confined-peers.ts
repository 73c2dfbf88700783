// Claude Code and opencode at work on a task. Each runs whole in a sandbox like Berth's own on bubblewrap:
// the same programs, no privileges, and no network but the model's relay.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { rgPath } from '@vscode/ripgrep';
import { CLAUDE_CODE, KEY, OPENCODE, type Peer, programOf } from '@/bench/harness/peers';
import type { LocalModel } from '@/e2e/live/local-model';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import type { Task } from '@/server/cli/eval/tasks';
import { packageFile } from '@/server/platform/package-files';
import { executorCommand, wallOptions } from '@/server/sandbox/bubblewrap/command-line';
import { layOutFiles } from '@/server/sandbox/bubblewrap/files';
import { sandboxUser } from '@/server/sandbox/bubblewrap/user';

const PORT = 4100;
const MODEL_URL = `http://127.0.0.1:${PORT}`;
const INSIDE = '/opt/peer';
/** A slow model is silent for minutes while it reads a prompt. Only the task's limit should end that. */
const PATIENCE_MS = 60 * 60_000;

export interface Contender {
  peer: Peer;
  /** Its settings for a local model with a small window. */
  launch(model: LocalModel, instruction: string): { args: string[]; env: Record<string, string> };
}

const outputTokens = ({ window }: LocalModel): number => Math.max(1024, Math.floor(window / 8));

export const CONTENDERS: Contender[] = [
  {
    peer: OPENCODE,
    launch: (model, instruction) => ({
      args: ['run', '--model', `local/${model.name}`, '--title', 'Task', '--', instruction],
      env: {
        ...OPENCODE.env(MODEL_URL),
        OPENCODE_CONFIG_CONTENT: JSON.stringify({
          provider: {
            local: {
              npm: '@ai-sdk/openai-compatible',
              options: {
                baseURL: `${MODEL_URL}/v1`,
                apiKey: KEY,
                timeout: PATIENCE_MS,
                chunkTimeout: PATIENCE_MS,
              },
              models: { [model.name]: { limit: { context: model.window, output: outputTokens(model) } } },
            },
          },
          // A tool that is denied is left out of the prompt.
          permission: {
            '*': 'deny',
            ...Object.fromEntries(
              ['bash', 'read', 'edit', 'glob', 'grep', 'external_directory'].map((name) => [name, 'allow']),
            ),
          },
        }),
      },
    }),
  },
  {
    peer: CLAUDE_CODE,
    launch: (model, instruction) => ({
      args: ['--print', '--bare', '--dangerously-skip-permissions', '--model', model.name, '--', instruction],
      env: {
        ...CLAUDE_CODE.env(MODEL_URL),
        ANTHROPIC_DEFAULT_HAIKU_MODEL: model.name,
        CLAUDE_CODE_MAX_CONTEXT_TOKENS: String(model.window),
        CLAUDE_CODE_MAX_OUTPUT_TOKENS: String(outputTokens(model)),
        // It changes with each request, which defeats the server's prompt cache.
        CLAUDE_CODE_ATTRIBUTION_HEADER: '0',
        MAX_THINKING_TOKENS: '0',
        API_TIMEOUT_MS: String(PATIENCE_MS),
        CLAUDE_STREAM_FIRST_BYTE_TIMEOUT_MS: String(PATIENCE_MS),
        CLAUDE_STREAM_IDLE_TIMEOUT_MS: String(PATIENCE_MS),
      },
    }),
  },
];

interface Work {
  model: LocalModel;
  task: Task;
  /** An empty folder. The peer leaves its work in `workspace` there. */
  folder: string;
  socket: string;
  stop: AbortSignal;
}

/** Resolves once the peer and all that it started have ended. */
export async function runConfined(
  contender: Contender,
  { model, task, folder, socket, stop }: Work,
): Promise<{ exitCode: number | null; output: string }> {
  const user = sandboxUser(basename(folder));
  await layOutFiles(folder, 'writable', user, readFileSync(packageFile('bench', 'tasks', 'launcher.mjs')));
  const workspace = join(folder, 'workspace');
  const filter = (path: string): boolean => basename(path) !== '.git';
  cpSync(join(task.folder, 'workspace'), workspace, { recursive: true, verbatimSymlinks: true, filter });
  const git = 'git -c safe.directory="$PWD" -c user.name=Berth -c user.email=berth@localhost';
  const commit = `${git} init -qb main && ${git} add --all && ${git} commit -q --allow-empty -m 'Start the task'`;
  execFileSync('sh', ['-c', commit], { cwd: workspace, env: { PATH: process.env.PATH } });
  if (user.onHost) execFileSync('chown', ['-hR', `${user.id}:${user.id}`, workspace]);

  const inside = { program: `${INSIDE}/${basename(contender.peer.program)}`, socket: `${INSIDE}/model.sock` };
  const launch = { ...contender.launch(model, task.instruction), ...inside, cwd: WORKSPACE, port: PORT };
  const host = { node: process.execPath, ripgrep: rgPath, sizesTmpfs: false, secrets: [] };
  const args = [
    [
      '--dir',
      INSIDE,
      '--ro-bind',
      programOf(contender.peer),
      inside.program,
      '--bind',
      socket,
      inside.socket,
    ],
    wallOptions(host, folder, 'writable', user),
    executorCommand(user, 0),
  ].flat();
  const child = spawn('bwrap', args, {
    env: { PATH: process.env.PATH, PEER_LAUNCH: JSON.stringify(launch) },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  stop.addEventListener('abort', () => child.kill('SIGKILL'));
  const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  return { exitCode: child.exitCode, output: stdout + stderr };
}
