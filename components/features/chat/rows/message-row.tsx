import { clsx } from 'clsx';
import { type ReactNode, use } from 'react';
import { useDisclosure } from '@/components/content/contexts';
import { Markdown } from '@/components/content/markdown';
import { UserContext } from '@/components/platform/account';
import { Slot } from '@/components/platform/feature';
import type { MessageItem, TextItem } from '@/lib/transcript/items';
import { SentAttachments } from '../attachments/sent-attachments';
import { RewoundContext } from './rewound';
import { SourcedRow } from './sourced-row';

const LONG_CHARS = 1500;
const LONG_LINES = 16;

export type ShownMessage = Pick<MessageItem, 'messageId' | 'text'> & Partial<MessageItem>;

type Props = {
  item: ShownMessage;
  /** Why the agent does not have it yet. */
  waiting?: string;
};

export function MessageRow({ item, waiting }: Props): ReactNode {
  const { messageId: id, text, author, source, mail, images, selection, mentions, checkpointId } = item;
  const rewound = use(RewoundContext);
  const reader = use(UserContext);
  const [whole, toggle] = useDisclosure(`message.${id}`, false);
  if (source !== undefined)
    return <SourcedRow id={id} text={text} source={source} mail={mail} waiting={waiting} />;
  const start = text.slice(0, LONG_CHARS).split('\n', LONG_LINES).join('\n');
  const long = start.length < text.length;
  return (
    <article aria-label={waiting ? 'Waiting message' : 'Message'} className="py-2.5">
      <div
        className={clsx(
          'group relative rounded-lg border py-2 pr-9 pl-3',
          waiting || rewound ? 'border-dashed border-line-strong' : 'border-transparent bg-hover',
        )}
      >
        {rewound && <p className="text-xs font-medium text-muted">Rewound</p>}
        {author && author.id !== reader?.id && (
          <p className="text-xs font-medium text-muted">{author.name}</p>
        )}
        <p dir="auto" className="text-base whitespace-pre-wrap wrap-anywhere">
          {long && !whole ? `${start.toWellFormed()}…` : text}
        </p>
        {long && (
          <button type="button" aria-expanded={whole} className="text-xs text-accent" onClick={toggle}>
            {whole ? 'Show less' : 'Show all'}
          </button>
        )}
        <SentAttachments images={images} selection={selection} mentions={mentions} />
        <Slot name="messageActions" props={{ checkpointId }} />
      </div>
      {waiting && (
        // Most messages wait for a moment only, so the label takes no room and comes late.
        <p className="h-0 animate-appear px-3 text-right text-xs/5 text-muted [animation-delay:400ms] [animation-fill-mode:backwards]">
          {waiting}
        </p>
      )}
    </article>
  );
}

export function ReplyRow({ item: { text, streaming } }: { item: TextItem }): ReactNode {
  return (
    <article aria-label="Reply" aria-busy={streaming} className="py-1.5 text-base">
      <Markdown text={text} streaming={streaming} />
    </article>
  );
}
