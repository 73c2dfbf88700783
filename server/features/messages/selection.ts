import { posix } from 'node:path';
import type { Selection } from '@/lib/protocol/attachments';
import type { TextBlock } from '@/lib/protocol/content';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { describeLines } from '@/lib/text/mentions';
import { judge } from '@/server/permissions/judge';
import type { Rules } from '@/server/permissions/rules/compile';
import { Refusal } from '@/server/platform/refusal';

/** A selection goes with a message by itself, so it must not carry off what a rule keeps from the agent. */
export function requireReadable({ path }: Selection, resolved: string, rules: Rules): void {
  const written = posix.resolve(WORKSPACE, path);
  const links = { [written]: resolved };
  const { decision, rule } = judge(
    { tool: 'Read', input: { file_path: written }, cwd: WORKSPACE, links },
    rules,
  );
  if (decision !== 'deny') return;
  const message = `The rule ${rule.text} keeps ${path} from the agent. Send the message without its selection.`;
  throw new Refusal(403, 'read_denied', message);
}

export function selectionBlock({ path, lines, text }: Selection): TextBlock {
  return {
    type: 'text',
    text: `The user had these lines selected in their editor. They may be unsaved, and may have nothing to do with the message.\n\n<selection path="${posix.resolve(WORKSPACE, path)}" lines="${describeLines(lines)}">\n${text}\n</selection>`,
  };
}
