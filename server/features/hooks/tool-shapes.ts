// Calls and results in the shapes that scripts written for Claude Code expect. Pure.
import { posix } from 'node:path';
import { z } from 'zod';
import { type InputBlock, inputBlock, textOf } from '@/lib/protocol/content';
import type { ToolResult } from '@/server/tools/tool';

const PATH_FIELDS = ['file_path', 'notebook_path'];

export const textIn = ({ content }: ToolResult): string =>
  typeof content === 'string' ? content : textOf(content);

/** Paths are absolute and normal, so that no other spelling gets past a script's test. */
export function toolInput(input: unknown, cwd: string): Record<string, unknown> {
  const fields = Object.entries(input ?? {}).map(([name, value]) => [
    name,
    PATH_FIELDS.includes(name) && typeof value === 'string' ? posix.resolve(cwd, value) : value,
  ]);
  return Object.fromEntries(fields);
}

export function toolResponse(tool: string, result: ToolResult): unknown {
  const { details } = result;
  const content = textIn(result);
  if (tool.startsWith('mcp__')) return [{ type: 'text', text: content }];
  // A command's two streams are captured together.
  if (tool === 'Bash') return { stdout: content, stderr: '', interrupted: false, isImage: false };
  if (details?.kind === 'diff')
    return { type: details.created ? 'create' : 'update', filePath: details.path, success: true };
  if (details?.kind !== 'read') return { content };
  return {
    type: 'text',
    file: { filePath: details.path, content, startLine: details.startLine, numLines: details.lineCount },
  };
}

const textBlocks = z.array(inputBlock).transform((blocks) => blocks.filter(({ type }) => type === 'text'));
const replacement = z.union([
  z.string(),
  textBlocks,
  z
    .object({ stdout: z.string(), stderr: z.string().optional() })
    .transform(({ stdout, stderr }) => [stdout, stderr].filter(Boolean).join('\n')),
  z.object({ file: z.object({ content: z.string() }) }).transform(({ file }) => file.content),
  z.object({ content: z.union([z.string(), textBlocks]) }).transform(({ content }) => content),
]);

/** The other way: what the model gets of a response that a hook gave. */
export function contentOf(response: unknown): string | InputBlock[] {
  return replacement.safeParse(response).data ?? JSON.stringify(response);
}
