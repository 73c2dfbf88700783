import { clsx } from 'clsx';
import { Bell, Brain, type LucideIcon, Mail, Network } from 'lucide-react';
import { type ReactNode, use } from 'react';
import { useDisclosure } from '@/components/content/contexts';
import { Markdown } from '@/components/content/markdown';
import { UserContext } from '@/components/platform/account';
import { Slot } from '@/components/platform/feature';
import { withoutMarks } from '@/components/ui/format';
import { TASK_SOURCE } from '@/lib/protocol/agents';
import { EVERYONE, type MailHead, TEAM_SOURCE } from '@/lib/protocol/team';
import { withoutFrames } from '@/lib/text/material';
import type { MessageItem, TextItem, ThinkingItem } from '@/lib/transcript/items';
import { SentAttachments } from '../attachments/attachments';
import { RewoundContext, RowHeader } from './item-row';

const LONG_CHARS = 1500;
const LONG_LINES = 16;

type ShownMessage = Pick<MessageItem, 'messageId' | 'text'> & Partial<MessageItem>;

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

export function ThinkingRow({ item: { key, text, streaming } }: { item: ThinkingItem }): ReactNode {
  const [open, toggle] = useDisclosure(key, false);
  const label = streaming ? 'Thinking' : 'Thought';
  const line = text
    .trim()
    .split('\n')
    .at(streaming ? -1 : 0);
  return (
    <div>
      <RowHeader
        label={label}
        icon={<Brain aria-hidden size={14} className={clsx('shrink-0', streaming && 'animate-pulse')} />}
        open={open}
        onToggle={toggle}
      >
        {label}
        {!open && <span className="truncate pr-0.5 italic">{line?.slice(0, 300).replace(/[*`]/g, '')}</span>}
      </RowHeader>
      {open && (
        <div className="mb-2 ml-1.5 border-l pl-3.75 text-muted">
          <Markdown text={text} streaming={streaming} />
        </div>
      )}
    </div>
  );
}

const GLIMPSE_CHARS = 300;
const BODY = 'mb-2 ml-1.5 max-h-80 overflow-y-auto border-l pl-3.75';

type lookOfProps = { id: string; text: string; source: string; mail?: MailHead; waiting?: string };

/** `byAgent` text is Markdown. */
type Look = { icon: LucideIcon; label: string; glimpse: string; body: string; byAgent?: boolean };

function lookOf({ text, source, mail }: lookOfProps): Look {
  const start = (whole: string): string => whole.trimStart().slice(0, GLIMPSE_CHARS);
  if (mail || source === TASK_SOURCE) {
    const glimpse = withoutMarks(start(text));
    return {
      icon: Mail,
      label: mail ? mailHeading(mail) : 'From the lead',
      glimpse,
      body: text,
      byAgent: true,
    };
  }
  if (source === TEAM_SOURCE) {
    const body = withoutFrames(text);
    return {
      icon: Network,
      label: 'From Berth',
      glimpse: start(body).replaceAll(/(?<![.:\n])\n+/g, ' · '),
      body,
    };
  }
  return { icon: Bell, label: `From ${source}`, glimpse: start(text).split('\n', 1).join(''), body: text };
}

/** A message that no person wrote, such as a finished job's or another agent's. */
function SourcedRow(props: lookOfProps): ReactNode {
  const { id, waiting } = props;
  const [open, toggle] = useDisclosure(`message.${id}`, false);
  const { icon: Icon, label, glimpse, body, byAgent } = lookOf(props);
  return (
    <section aria-label={byAgent ? 'Mail' : 'Automatic message'}>
      <RowHeader
        label={label}
        icon={<Icon aria-hidden size={14} className="shrink-0" />}
        open={open}
        onToggle={body.trim() ? toggle : undefined}
      >
        <span className="max-w-2/3 shrink-0 truncate">{label}</span>
        {!open && <span className={byAgent ? 'truncate text-ink' : 'truncate text-xs'}>{glimpse}</span>}
        {waiting && <span className="shrink-0 text-xs italic">{waiting}</span>}
      </RowHeader>
      {open &&
        (byAgent ? (
          <Markdown text={body} className={BODY} />
        ) : (
          <p dir="auto" className={`${BODY} whitespace-pre-wrap text-muted wrap-anywhere`}>
            {body}
          </p>
        ))}
    </section>
  );
}

/** Who wrote to whom, and to what end. */
export function mailHeading({ from, to, kind, approved }: MailHead): string {
  switch (kind) {
    case 'message':
      return `${from} to ${to === EVERYONE ? 'everyone' : to}`;
    case 'plan_request':
      return `${from} submitted a plan`;
    case 'plan_answer':
      return approved ? `${from} approved ${to}’s plan` : `${from} sent ${to}’s plan back`;
    case 'shutdown_request':
      return `${from} asked ${to} to shut down`;
    case 'shutdown_answer':
      return `${from} ${approved ? 'agreed' : 'declined'} to shut down`;
  }
}
