import { posix } from 'node:path';
import { type FailureCode, OperationFailure } from '@/lib/executor/operation';
import { findFiles } from '@/lib/executor/search';
import { type ToolContext, ToolFailure } from './tool';

const SUGGESTIONS = 3;

/** Waits for an operation. If it fails in one of the given ways, its message gains what to do next. */
export async function advised<Output>(
  work: Promise<Output>,
  advice: Partial<Record<FailureCode, string | (() => Promise<string>)>>,
): Promise<Output> {
  try {
    return await work;
  } catch (error) {
    const next = error instanceof OperationFailure && advice[error.code];
    if (!next) throw error;
    throw new ToolFailure(`${error.message} ${typeof next === 'string' ? next : await next()}`);
  }
}

/** Waits for a change. If the file is there though it had to be new, this is all that the model is told. */
export async function unlessUnread<Output>(work: Promise<Output>, message: string): Promise<Output> {
  try {
    return await work;
  } catch (error) {
    throw error instanceof OperationFailure && error.code === 'exists' ? new ToolFailure(message) : error;
  }
}

/** For a missing file: others of the same name, whatever their folder or extension. */
export async function suggestFiles({
  sandbox,
  root,
  cwd,
  path,
  hidden,
  signal,
}: ToolContext): Promise<string> {
  const { name, base } = posix.parse(path);
  const pattern = `**/${name.replace(/[^\p{L}\p{N}._ -]/gu, '?')}{,.*}`;
  const { paths } = await sandbox.call(findFiles, { folder: root, pattern, limit: 50, hidden }, { signal });
  const sameName = paths.filter((found) => posix.basename(found) === base);
  const nearest = (sameName.length > 0 ? sameName : paths).slice(0, SUGGESTIONS);
  if (nearest.length > 0) return `Did you mean ${nearest.join(' or ')}?`;
  return `Look for it with Glob, or create it with Write. Relative paths start from ${cwd}.`;
}
