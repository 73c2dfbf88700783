// The repository's scripts that a hook's command names. They lie in the workspace, where an agent can change them.
import { posix } from 'node:path';
import { forEachChild, parse, type SyntaxNode } from 'unbash';
import { OperationFailure } from '@/lib/executor/operation';
import { messageOf } from '@/lib/protocol/errors';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { literal, readWord, type ShellWord } from '@/server/permissions/shell/words';
import { decodeText } from '@/server/platform/encoding';
import { remembered } from '@/server/platform/remembered';
import { downloadFile } from '@/server/sandbox/download';
import { perCommit } from '@/server/session/agent-files/agent-files';
import { type FileSource, MAX_FILE_BYTES } from '@/server/session/agent-files/file-source';
import type { AgentSandbox } from '@/server/tools/tool';
import type { Exit } from './execute';
import type { Hook } from './hook';

const FROM_ROOT = new RegExp(
  String.raw`^(\$CLAUDE_PROJECT_DIR|\$\{CLAUDE_PROJECT_DIR(:-[^}]*)?\}|${WORKSPACE})/`,
);
/** Any other argument may be data that the agent is meant to change. */
const SCRIPT = /\.((ba|z)?sh|py|[cm]?[jt]s|rb|pl|php)$|(^|\/)hooks\//;

export interface Script {
  /** From the repository's root. */
  path: string;
  /** The command finds it only from there. */
  relative: boolean;
  /** Its text in each commit, or nothing where that lacks it. */
  versions: (string | undefined)[];
}

const textsIn = perCommit(async () => new Map<string, Promise<string | undefined>>());

export async function scriptsOf(
  hook: Pick<Hook, 'command' | 'args'>,
  commits: FileSource[],
): Promise<Script[]> {
  const scripts = namedIn(hook).map(async (named) => {
    const versions = commits.map(async (files) =>
      remembered(
        await textsIn(files),
        named.path,
        async () => (await files.read([named.path])).files[0]?.text,
      ),
    );
    return { ...named, versions: await Promise.all(versions) };
  });
  return (await Promise.all(scripts)).filter(({ versions }) => versions.some((text) => text !== undefined));
}

export function namedIn({ command, args }: Pick<Hook, 'command' | 'args'>): Omit<Script, 'versions'>[] {
  const commands = args ? [[command, ...args].map(literal)] : commandsIn(parse(command));
  return commands
    .flatMap((words) =>
      words.filter(({ value }, at) => SCRIPT.test(value) || (at === 0 && value.includes('/'))),
    )
    .map(({ value }) => ({
      path: posix.normalize(value.replace(FROM_ROOT, '')),
      relative: !FROM_ROOT.test(value),
    }))
    .filter(({ path }) => !/^(\/|\.\.)|\$/.test(path));
}

function commandsIn(node: SyntaxNode): ShellWord[][] {
  const found = node.type === 'Command' && node.name ? [[node.name, ...node.args].map(readWord)] : [];
  forEachChild(node, (child) => void found.push(...commandsIn(child)));
  return found;
}

/** Why the hook must not be run, if a script is not as one of its commits has it. `root` is the agent's tree. */
export async function checkScripts(
  scripts: Script[],
  { sandbox, root }: { sandbox: AgentSandbox; root: string },
  signal: AbortSignal,
): Promise<Exit | undefined> {
  try {
    for (const { path, relative, versions } of scripts) {
      for (const folder of new Set([WORKSPACE, relative ? root : WORKSPACE])) {
        if (!versions.includes(await textAt(`${folder}/${path}`, sandbox, signal)))
          return { failure: `was not run, because ${path} differs from the default branch's`, stderr: '' };
      }
    }
    return undefined;
  } catch (error) {
    signal.throwIfAborted();
    return { failure: 'could not be run', stderr: messageOf(error) };
  }
}

async function textAt(path: string, sandbox: AgentSandbox, signal: AbortSignal): Promise<string | undefined> {
  try {
    return decodeText((await downloadFile(sandbox, { path, maxBytes: MAX_FILE_BYTES }, signal)).bytes);
  } catch (error) {
    if (error instanceof OperationFailure && error.code === 'not_found') return undefined;
    throw error;
  }
}
