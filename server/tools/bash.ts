import { z } from 'zod';
import { runCommand, stopCommand } from '@/lib/executor/commands';
import { tidied } from '@/server/permissions/path-forms';
import { inFolder } from '@/server/permissions/shell/in-folder';
import { prompt } from '@/server/platform/prompts';
import { type Adapter, lenientObject } from './lenient';
import { MAX_TIMEOUT_MS, runStoppable, timeoutField, timeoutOf } from './stoppable';
import { defineTool, type ToolContext } from './tool';
import { textRoom, withNotes } from './wording';

const KILLED_EXIT_CODE = 137;

type Outcome = z.infer<typeof runCommand.output> & { durationMs: number; timedOut: boolean; notes: string[] };

export const bashFields = {
  command: z.string().min(1),
  timeout: timeoutField,
  description: z.string().optional().describe('What it does, in a few words, for the person watching'),
};

/** The folder becomes part of the command, so that rules, hooks and the card all see it. It does not carry over. */
export const withFolder: Adapter = (fields, take) => {
  const given = take(
    ['workdir', 'cwd', 'workingdirectory', 'workingdir', 'directory', 'dir', 'dirpath', 'path'],
    z.string(),
  );
  const folder = tidied(given ?? '');
  if (typeof fields.command !== 'string' || !fields.command.trim() || /^(\.\/?)?$/.test(folder))
    return fields;
  return { ...fields, command: inFolder(fields.command, folder) };
};

export const bash = defineTool({
  name: 'Bash',
  description: prompt('bash-tool'),
  input: lenientObject(bashFields, withFolder),
  readOnly: false,
  suits: ['research', 'review'],
  short: {
    description: 'Run a shell command, such as the tests, and get its output.',
    fields: { command: 'The command' },
  },
  touches: ({ command }) => ({ command }),
  async run({ command, timeout }, context) {
    const timeoutMs = timeoutOf(timeout);
    const outcome = await execute(command, timeoutMs, context);
    const { output, exitCode, cwd, startedIn, durationMs, timedOut } = outcome;
    return {
      content: withNotes(
        output.trimEnd(),
        startedIn && `${context.cwd} no longer exists, so the command ran in ${startedIn}.`,
        describeEnd(outcome, timeoutMs, context),
        ...outcome.notes,
        cwd !== context.cwd && `The working directory is now ${cwd}.`,
      ),
      isError: exitCode !== 0,
      details: { kind: 'command', exitCode, durationMs, timedOut },
      cwd: cwd === context.cwd ? undefined : cwd,
    };
  },
});

async function execute(command: string, timeoutMs: number, context: ToolContext): Promise<Outcome> {
  const { result, expired, ...rest } = await runStoppable(context, timeoutMs, {
    stop: stopCommand,
    run({ id, executor, env }, { signal, started }) {
      const onProgress = ({ text }: { text: string }): void => {
        if (text) context.show(text);
        started();
      };
      return executor.call(
        runCommand,
        { id, command, cwd: context.cwd, env, byAgent: true, maxChars: textRoom(context) },
        { signal, onProgress },
      );
    },
  });
  return { ...result, ...rest, timedOut: expired && result.exitCode === null };
}

function describeEnd(
  { output, exitCode, signal, timedOut }: Outcome,
  timeoutMs: number,
  { small, signal: stop }: ToolContext,
): string | false {
  if (exitCode === 0) return output.trim() === '' && 'Exit code 0, no output.';
  if (timedOut) {
    const longer = timeoutMs < MAX_TIMEOUT_MS ? 'raise timeout, or ' : '';
    const advice = small
      ? 'end it with `>/tmp/out.log 2>&1 &` and read that file later'
      : `${longer}set run_in_background`;
    return `Timed out after ${timeoutMs} ms, and all its processes were ended. If it needs longer, ${advice}.`;
  }
  if (exitCode === null && stop.aborted)
    return 'Stopped before it finished, and all its processes were ended.';
  const end = exitCode === null ? `Ended by ${signal ?? 'a signal'}.` : `Exit code ${exitCode}.`;
  const killed = exitCode === KILLED_EXIT_CODE || signal === 'SIGKILL';
  return killed ? `${end} It was killed, perhaps because the sandbox ran out of memory.` : end;
}
