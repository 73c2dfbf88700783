import { Bell, type LucideIcon, Mail, Network } from 'lucide-react';
import type { ReactNode } from 'react';
import { useDisclosure } from '@/components/content/contexts';
import { Markdown } from '@/components/content/markdown';
import { withoutMarks } from '@/components/ui/format';
import { TASK_SOURCE } from '@/lib/protocol/agents';
import { type MailHead, TEAM_SOURCE } from '@/lib/protocol/team';
import { withoutFrames } from '@/lib/text/material';
import { mailHeading } from './mail-wording';
import { RowHeader } from './row-header';

const GLIMPSE_CHARS = 300;
const BODY = 'mb-2 ml-1.5 max-h-80 overflow-y-auto border-l pl-3.75';

type Props = { id: string; text: string; source: string; mail?: MailHead; waiting?: string };

/** `byAgent` text is Markdown. */
type Look = { icon: LucideIcon; label: string; glimpse: string; body: string; byAgent?: boolean };

function lookOf({ text, source, mail }: Props): Look {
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
export function SourcedRow(props: Props): ReactNode {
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
          <Markdown text={body} streaming={false} className={BODY} />
        ) : (
          <p dir="auto" className={`${BODY} whitespace-pre-wrap text-muted wrap-anywhere`}>
            {body}
          </p>
        ))}
    </section>
  );
}
