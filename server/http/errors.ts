import { type FailureCode, OperationFailure } from '@/lib/executor/operation';
import type { ErrorBody } from '@/lib/protocol/errors';
import { logger } from '@/server/platform/logger';
import { Refusal, type RefusalStatus } from '@/server/platform/refusal';
import { SandboxError } from '@/server/sandbox/sandbox';

const FAILURE_STATUS: Record<FailureCode, RefusalStatus> = {
  not_found: 404,
  exists: 409,
  stale: 412,
  not_a_file: 400,
  not_a_folder: 400,
  too_large: 413,
  binary: 415,
  no_match: 409,
  denied: 403,
  no_space: 507,
  invalid: 400,
  failed: 502,
};

const NO_SPACE = ['SQLITE_FULL', 'ENOSPC', 'EDQUOT'];

function refusalOf(error: unknown): Refusal | undefined {
  if (error instanceof Refusal) return error;
  if (error instanceof OperationFailure) {
    const { code, message } = error;
    return new Refusal(FAILURE_STATUS[code], code === 'invalid' ? 'invalid_request' : code, message);
  }
  if (error instanceof SandboxError) return new Refusal(503, 'sandbox_unavailable', error.message);
  return isOutOfSpace(error) ? diskFull() : undefined;
}

function isOutOfSpace(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  return ('code' in error && NO_SPACE.includes(String(error.code))) || isOutOfSpace(error.cause);
}

export function diskFull(): Refusal {
  const message =
    "The server's disk is full, so this was not stored. Delete files or sessions, and try again.";
  return new Refusal(507, 'no_space', message);
}

/** What a caller is told of an error. One that nobody expected is logged, and its details stay there. */
export function errorReply(error: unknown): { status: RefusalStatus | 500; body: ErrorBody } {
  const refusal = refusalOf(error);
  if (!refusal) logger.error({ err: error }, 'A request failed');
  const { status, code, message } = refusal ?? {
    status: 500 as const,
    code: 'internal',
    message: "Berth failed unexpectedly. The server's log has the cause.",
  };
  return { status, body: { error: { code, message } } };
}
