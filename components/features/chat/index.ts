import type { Feature } from '@/components/platform/feature';
import { MessageRow, ReplyRow, ThinkingRow } from './rows/message-row';
import { ToolRow } from './rows/tool-row';
import { CompactionRow, FailedRow, InterruptedRow, NoticeRow, RecoveredRow } from './rows/turn-rows';
import { CORE_TOOLS } from './tools/core-tools';

export { Chat } from './chat';
export { CommandName } from './completion/use-completion';
export { ConnectionBanner } from './chat';
export { DecisionText, RULE_OF } from './rows/tool-row';
export { ItemRow, RewoundContext } from './rows/item-row';
export { mailHeading } from './rows/message-row';
export { RowHeader } from './rows/item-row';
export { Remark } from './rows/turn-rows';
export { TodoList } from './todos';
export { fieldsOf, firstLine, successOf, textField } from './tools/tool-display';
export { describeFile } from './tools/core-tools';
export { Fields, Images, plainDisplay } from './tools/tool-display';
export { TranscriptList } from './transcript-list';
export { useLinkedSeq, useLinkedTeammate } from './use-linked-row';

export const chatFeature = {
  rows: {
    message: MessageRow,
    text: ReplyRow,
    thinking: ThinkingRow,
    tool: ToolRow,
    compaction: CompactionRow,
    notice: NoticeRow,
    recovered: RecoveredRow,
    interrupted: InterruptedRow,
    failed: FailedRow,
  },
  tools: CORE_TOOLS,
} satisfies Feature;
