/** Those above 128 are what a shell reports for the signal of the same meaning. */
export const EXIT = {
  finished: 0,
  failed: 1,
  usage: 2,
  server: 3,
  stopped: 4,
  refused: 5,
  SIGINT: 130,
  SIGPIPE: 141,
  SIGTERM: 143,
} as const;
export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

/** Ends the command with this message and code. */
export class Failure extends Error {
  override readonly name = 'Failure';

  constructor(
    readonly exitCode: ExitCode,
    message: string,
  ) {
    super(message);
  }
}

/** By name, since each bundle has a class of its own. */
export function isFailure(error: unknown): error is Failure {
  return error instanceof Error && error.name === 'Failure';
}
