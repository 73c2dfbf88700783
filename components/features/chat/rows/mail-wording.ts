import { EVERYONE, type MailHead } from '@/lib/protocol/team';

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
