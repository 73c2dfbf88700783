import { memo, type ReactNode } from 'react';
import { CommandRow } from '@/components/features/commands/command-row';
import { Markdown } from '@/components/content/markdown';
import { ForkRow, RewindRow } from '@/components/features/checkpoints/rewind-rows';
import type { Item } from '@/lib/transcript/items';
import { CompactionRow } from './compaction-row';
import { HookRow } from '@/components/features/hooks/hook-row';
import { MessageRow } from './message-row';
import { NetworkRow, StanceRow } from '@/components/features/approvals/network-row';
import { SubagentRow } from '@/components/features/subagents/subagent-row';
import { ThinkingRow } from './thinking-row';
import { ToolRow } from './tool-row';
import { FailedRow, InterruptedRow, NoticeRow, RecoveredRow } from './turn-rows';

/** Each kind of item has its row here. Rows space themselves with padding, which the list can measure. */
export const ItemRow = memo(function ItemRow({ item }: { item: Item }): ReactNode {
  switch (item.kind) {
    case 'message':
      return <MessageRow message={item} />;
    case 'command':
      return <CommandRow item={item} />;
    case 'compaction':
      return <CompactionRow item={item} />;
    case 'rewind':
      return <RewindRow item={item} />;
    case 'fork':
      return <ForkRow item={item} />;
    case 'text':
      return (
        <article aria-label="Reply" aria-busy={item.streaming} className="py-1.5 text-base">
          <Markdown text={item.text} streaming={item.streaming} />
        </article>
      );
    case 'thinking':
      return <ThinkingRow thinking={item} />;
    case 'tool':
      return item.subagent ? (
        <SubagentRow call={item} subagent={item.subagent} Row={ItemRow} />
      ) : (
        <ToolRow call={item} />
      );
    case 'hook':
      return <HookRow item={item} />;
    case 'network':
      return <NetworkRow item={item} />;
    case 'stance':
      return <StanceRow item={item} />;
    case 'notice':
      return <NoticeRow notice={item} />;
    case 'recovered':
      return <RecoveredRow />;
    case 'interrupted':
      return <InterruptedRow item={item} />;
    case 'failed':
      return <FailedRow item={item} />;
  }
});
