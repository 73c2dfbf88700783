import { posix } from 'node:path';
import type { Selection } from '@/lib/protocol/attachments';
import { type InputBlock, type TextBlock, textOf } from '@/lib/protocol/content';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { describeLines } from '@/lib/text/mentions';
import type { Delivery, Receipt } from '@/server/agent/agent';
import { contentOf } from '@/server/agent/history';
import type { Database } from '@/server/db/database';
import { judge } from '@/server/permissions/judge';
import type { Rules } from '@/server/permissions/rules/compile';
import { Refusal } from '@/server/platform/refusal';
import type { Extension } from '@/server/session/extension';
import { imageBlocks } from './images';
import { attachMentions } from './mentions';

/** Gives the model what came with a person's message: images, the editor's selection, and the files that it mentions. */
export function attaching(database: Database): Extension {
  return {
    name: 'attachments',
    stage: 'annotate',
    contribute(place) {
      const withCarried = (receipt: Receipt): Receipt => {
        const { images = [], selection } = receipt.message;
        const carried = [
          ...imageBlocks(database, place.session.id, images),
          ...(selection ? [selectionBlock(selection)] : []),
        ];
        return { ...receipt, message: extended(receipt.message, carried) };
      };
      return {
        // Stop waits for no sandbox, so mentions stay words, which the agent can follow up itself.
        receiveStopped: withCarried,
        async receive(receipt, { signal }) {
          if (!receipt.message.author || receipt.message.source) return receipt;
          const attached = await attachMentions(textOf(contentOf(receipt.message)), place, signal);
          const { message, events } = withCarried(receipt);
          if (attached.length === 0) return { message, events };
          const blocks = attached.flatMap(({ content }) => content);
          const mentions = attached.map(({ mention }) => mention);
          return { message: { ...extended(message, blocks), mentions }, events };
        },
      };
    },
  };
}

function extended(message: Delivery, blocks: InputBlock[]): Delivery {
  return blocks.length === 0 ? message : { ...message, content: [...contentOf(message), ...blocks] };
}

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

function selectionBlock({ path, lines, text }: Selection): TextBlock {
  return {
    type: 'text',
    text: `The user had these lines selected in their editor. They may be unsaved, and may have nothing to do with the message.\n\n<selection path="${posix.resolve(WORKSPACE, path)}" lines="${describeLines(lines)}">\n${text}\n</selection>`,
  };
}
