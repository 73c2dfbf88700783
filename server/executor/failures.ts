import { z } from 'zod';
import { type FailureCode, OperationFailure } from '@/lib/executor/operation';

const systemError = z.object({ code: z.string(), path: z.string().optional(), dest: z.string().optional() });

const PATH_CAUSES: Record<string, [FailureCode, string]> = {
  ENOENT: ['not_found', 'does not exist'],
  EEXIST: ['exists', 'already exists'],
  ENOTEMPTY: ['exists', 'already exists'],
  EISDIR: ['not_a_file', 'is a folder, not a file'],
  ENXIO: ['not_a_file', 'is a pipe, socket or device, not a file'],
  ENOTDIR: ['not_a_folder', 'needs a folder where there is a file'],
  EACCES: ['denied', 'is not accessible: permission denied'],
  EPERM: ['denied', 'is not accessible: permission denied'],
  EROFS: ['denied', 'is on a read-only file system'],
  ENOSPC: ['no_space', 'was not written: the disk is full'],
  EDQUOT: ['no_space', 'was not written: the disk quota is used up'],
  EFBIG: ['no_space', 'was not written: it exceeds the file size limit'],
  ETXTBSY: ['denied', 'is a running program, and cannot be written until it ends'],
  ELOOP: ['invalid', 'leads into a loop of symbolic links'],
  ENAMETOOLONG: ['invalid', 'has too long a name'],
};

const OTHER_CAUSES: Record<string, [FailureCode, string]> = {
  E2BIG: ['too_large', 'The arguments are too long to start a program with.'],
  EMFILE: ['failed', 'The sandbox has too many files open.'],
  EAGAIN: ['failed', 'The sandbox is out of resources, most likely at its limit of processes.'],
  ENOMEM: ['failed', 'The sandbox is out of memory.'],
};

/** An errno error in plain words. `subject` is the path to name, since an error on an open file carries none. */
export function systemFailure(error: unknown, subject?: string): OperationFailure | undefined {
  const { code = '', path = 'The path', dest } = systemError.safeParse(error).data ?? {};
  const other = OTHER_CAUSES[code];
  if (other) return new OperationFailure(...other);
  const cause = PATH_CAUSES[code];
  // Of the two paths of a move or copy, only a missing one is the source's fault.
  const named = subject ?? (dest && code !== 'ENOENT' ? dest : path);
  return cause && new OperationFailure(cause[0], `${named} ${cause[1]}.`);
}

/** Whatever a handler threw, as a failure that is fit to show. */
export function toFailure(error: unknown): OperationFailure {
  if (error instanceof OperationFailure) return error;
  if (error instanceof z.ZodError) return new OperationFailure('invalid', z.prettifyError(error));
  return (
    systemFailure(error) ??
    new OperationFailure('failed', error instanceof Error ? error.message : String(error))
  );
}

export function errorCode(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}

/** Runs `work`, and turns the system's errors into failures that name `path` and the cause. */
export async function explained<Result>(path: string, work: () => Result | Promise<Result>): Promise<Result> {
  if (path.includes('\0')) throw new OperationFailure('invalid', 'A path cannot contain a NUL character.');
  try {
    return await work();
  } catch (error) {
    throw systemFailure(error, path) ?? error;
  }
}

export function tooLarge(path: string, size: number, limit: number): OperationFailure {
  const megabytes = (bytes: number): string => `${Number((bytes / 2 ** 20).toFixed(1))} MB`;
  return new OperationFailure(
    'too_large',
    `${path} is ${megabytes(size)}; the limit is ${megabytes(limit)}.`,
  );
}
