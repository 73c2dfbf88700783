import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { BookOpen } from 'lucide-react';
import { Popover } from 'radix-ui';
import { type ReactNode, useState } from 'react';
import { apiQuery } from '@/components/platform/queries';
import { useSession } from '@/components/platform/session/session';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { countOf } from '@/components/ui/format';
import { Loaded } from '@/components/ui/loaded';
import { StatusPopover } from '@/components/ui/status-popover';
import type { SessionKnowledge } from '@/lib/protocol/knowledge';
import { KnowledgeList } from './knowledge-list';

/** The status bar's count of instructions and skills, which opens to their list. */
export function KnowledgeStatus(): ReactNode {
  const workspace = useWorkspace();
  const { sessionId } = workspace;
  const [open, setOpen] = useState(false);
  // Folders' instructions and skills are loaded in the middle of a turn.
  const loadedAt = useSession(({ latest }) =>
    Math.max(latest['instructions.loaded']?.seq ?? 0, latest['skill.invoked']?.seq ?? 0),
  );
  const quietSeq = useSession(({ state }) => (state?.status === 'running' ? undefined : state?.seq));
  const query = useQuery({
    ...apiQuery('/sessions/{id}/knowledge', { id: sessionId }, quietSeq, loadedAt, open),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const openFile = (path: string): void => {
    setOpen(false);
    workspace.openFile(path, { preview: true });
  };

  return (
    <Popover.Root open={open} onOpenChange={setOpen}>
      <Popover.Trigger className="md:-ml-3 flex h-full shrink-0 items-center gap-1.5 px-2 -outline-offset-2 hover:bg-hover">
        <BookOpen aria-hidden size={13} />
        <span className="max-md:sr-only">{labelOf(query.data)}</span>
      </Popover.Trigger>
      <StatusPopover label="Instructions and skills" className="w-112 p-1.5">
        <Loaded query={query} what="instructions and skills">
          {(knowledge) => <KnowledgeList knowledge={knowledge} onOpenFile={openFile} />}
        </Loaded>
      </StatusPopover>
    </Popover.Root>
  );
}

function labelOf(knowledge: SessionKnowledge | undefined): string {
  const { instructions = [], skills = [] } = knowledge ?? {};
  const counts = [
    instructions.length > 0 ? countOf(instructions.length, 'instruction') : 'Instructions',
    skills.length > 0 && countOf(skills.length, 'skill'),
  ];
  return counts.filter(Boolean).join(' · ');
}
