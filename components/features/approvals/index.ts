import { Inbox } from 'lucide-react';
import type { Feature } from '@/components/platform/feature';
import { navigate } from '@/components/platform/link';
import { QUESTION_TOOL } from './answers';
import { NetworkRow } from './network-row';
import { PendingCards } from './pending-cards';

export { ApprovalCard } from './approval-card';
export { InboxLink, refreshInbox, useInbox, useInboxCount } from './inbox';
export { notificationPermission } from './notifications';

export const approvalsFeature = {
  commands: () => [{ label: 'Go to inbox', icon: Inbox, onSelect: () => navigate('/inbox') }],
  rows: { network: NetworkRow },
  tools: { AskUserQuestion: QUESTION_TOOL },
  slots: { afterRows: [PendingCards] },
} satisfies Feature;
