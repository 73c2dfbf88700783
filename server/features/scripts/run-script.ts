// Runs a person's script on a workspace, out of the agent's reach: nothing that it started or installed takes part.
import { StringDecoder } from 'node:string_decoder';
import type { z } from 'zod';
import { HOME } from '@/lib/executor/operation';
import { runProgram } from '@/lib/executor/programs';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import type { ScriptEnd, ScriptQuery } from '@/lib/protocol/scripts';
import { tailOf } from '@/lib/text/cut';
import type { Core } from '@/server/feature';
import { newId } from '@/server/platform/ids';
import { Refusal } from '@/server/platform/refusal';
import type { Executor } from '@/server/sandbox/sandbox';
import type { Session } from '@/server/session/session';
import { sessionGate } from '@/server/session/session-gate';

const OUTPUT_CHARS = 8000;
const CAUSE = 'It was stopped to run a script alone.';

/** The agent can write to its home folder, which comes first on PATH. */
const SYSTEM_PROGRAMS = `
  IFS=: read -ra folders <<< "$PATH"; PATH=
  for folder in "\${folders[@]}"; do [[ $folder == ${HOME}/* ]] || PATH+=\${PATH:+:}$folder; done`;
const UNPACK = `${SYSTEM_PROGRAMS}
  mkdir "$1" "$1/home" "$1/files" && tar -xf - -C "$1/files" || exit
  [[ -f $1/files/$2 ]] || { echo "It holds no $2." >&2; exit 1; }`;
const RUN = `${SYSTEM_PROGRAMS}
  export HOME=$1/home NPM_CONFIG_PREFIX=$1/home/.local PNPM_HOME=$1/home/.local/bin
  PATH=$HOME/.local/bin:$PATH exec bash "$1/files/$2" 2>&1`;

export type ScriptServices = Pick<Core, 'sessions' | 'sandboxes' | 'ruleBook'>;

export interface Script extends ScriptQuery {
  archive: Uint8Array;
}

export async function runScript(
  services: ScriptServices,
  session: Session,
  script: Script,
  signal: AbortSignal,
): Promise<ScriptEnd> {
  const { workspace } = session;
  const readOnly = services.sandboxes.get(session.row.sandboxId, 'read-only');
  await workspace.ready();
  await session.stop();
  return workspace.alone(async (holder) => {
    // A stop ends every process and empties /tmp, where the files go.
    await Promise.all([workspace.stop(CAUSE), readOnly.stop(CAUSE)]);
    try {
      return await unpackAndRun(services, session, holder, script, signal);
    } finally {
      await workspace.stop(CAUSE);
    }
  });
}

async function unpackAndRun(
  { sessions, ruleBook }: ScriptServices,
  session: Session,
  workspace: Executor,
  { archive, path, seconds }: Script,
  signal: AbortSignal,
): Promise<ScriptEnd> {
  const folder = `/tmp/${newId()}`;
  const place = await session.network.placeCommand(sessionGate(ruleBook, session), () => {}, signal);
  place.leave();
  const env = { ...(await sessions.environmentOf(session)), ...place.env };
  const bash = (text: string): z.infer<typeof runProgram.input> => ({
    id: place.id,
    command: '/bin/bash',
    args: ['--norc', '-c', text, 'bash', folder, path],
    cwd: WORKSPACE,
    env,
  });

  let complaint = '';
  const unpacked = await workspace.call(runProgram, bash(UNPACK), {
    body: archive,
    signal,
    onProgress: ({ stderr }) => (complaint = tailOf(complaint + stderr, OUTPUT_CHARS)),
  });
  if (unpacked.exitCode !== 0)
    throw new Refusal(400, 'invalid_request', `The archive cannot be used. ${complaint.trim()}`);

  const limit = AbortSignal.timeout(seconds * 1000);
  const decoder = new StringDecoder();
  let output = '';
  const exitCode = await workspace
    .call(runProgram, bash(RUN), {
      signal: AbortSignal.any([signal, limit]),
      // Twice as much, so that a secret at the final cut is still whole when it is masked.
      onBytes: (bytes) => (output = tailOf(output + decoder.write(Buffer.from(bytes)), 2 * OUTPUT_CHARS)),
    })
    .then(
      (end) => end.exitCode,
      (error: unknown) => {
        if (!limit.aborted) throw error;
        return null;
      },
    );
  return {
    exitCode,
    timedOut: exitCode === null && limit.aborted,
    output: tailOf(session.log.mask.secrets().mask(output), OUTPUT_CHARS),
  };
}
