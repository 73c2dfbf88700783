import { type InputBlock, textOf } from '@/lib/protocol/content';
import type { Delivery, Receipt } from '@/server/agent/agent';
import { contentOf } from '@/server/agent/history';
import type { Database } from '@/server/db/database';
import type { Extension } from '@/server/session/extension';
import { imageBlocks } from './images';
import { attachMentions } from './mentions';
import { selectionBlock } from './selection';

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
