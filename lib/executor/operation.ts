import { z } from 'zod';

/**
 * What an operation does to the sandbox's files, which decides how it passes the workspace's lock.
 * One that `writes` ends by itself. One that `runs` starts a program, which may write for as long as it likes.
 */
export type Effect = 'none' | 'writes' | 'runs';

/** One thing that the server can ask of an executor. The server checks replies against these schemas. */
export interface Operation<Input = unknown, Output = unknown, Progress = never> {
  name: string;
  effect: Effect;
  input: z.ZodType<Input>;
  output: z.ZodType<Output>;
  progress?: z.ZodType<Progress>;
}

export function operation<Input, Output, Progress = never>(
  definition: Operation<Input, Output, Progress>,
): Operation<Input, Output, Progress> {
  return definition;
}

export const failureCode = z.enum([
  'not_found',
  'exists',
  'stale',
  'not_a_file',
  'not_a_folder',
  'too_large',
  'binary',
  'no_match',
  'denied',
  'no_space',
  'invalid',
  'failed',
]);
export type FailureCode = z.infer<typeof failureCode>;

/** An operation that could not be done. It crosses the stream, and its message is fit to show. */
export class OperationFailure extends Error {
  constructor(
    readonly code: FailureCode,
    message: string,
  ) {
    super(message);
  }
}

export const HOME = '/home/berth';
/** Each scope has its own, and can write to it. */
export const SCRATCH = '/tmp';
/** Berth's own files on the sandbox's volume, outside the workspace. */
export const STATE_FOLDER = `${HOME}/.berth`;
/** Holds the full text of results that were cut. */
export const OUTPUT_FOLDER = `${STATE_FOLDER}/output`;
/** The same in the read-only scope, which can write only to /tmp. */
export const SCRATCH_OUTPUT_FOLDER = `${SCRATCH}/berth-output`;
