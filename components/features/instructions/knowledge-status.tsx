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
import type { LoadedInstruction, SessionKnowledge } from '@/lib/protocol/knowledge';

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

const ROW = 'w-full rounded-md px-2 py-1 text-left -outline-offset-2 hover:bg-hover';

const LAYERS: Record<LoadedInstruction['layer'], string> = {
  organisation: "The organisation's",
  user: "The session owner's",
  project: 'Whole project',
  folder: 'Its folder',
  rule: 'Matching files',
};

type Opens = { onOpenFile: (path: string) => void };

function KnowledgeList({ knowledge, onOpenFile }: { knowledge: SessionKnowledge } & Opens): ReactNode {
  const { started, instructions, skills } = knowledge;
  return (
    <>
      <Group
        title="Instructions"
        empty={
          started
            ? 'None are loaded. Add a CLAUDE.md or AGENTS.md, or write your own in Settings.'
            : 'They are loaded with the first message.'
        }
      >
        {instructions.map((instruction) => (
          <InstructionRow
            key={instruction.path ?? instruction.layer}
            {...instruction}
            onOpenFile={onOpenFile}
          />
        ))}
      </Group>
      <Group
        title="Skills and commands"
        empty="None are committed in .claude/skills, .agents/skills or .claude/commands."
      >
        {skills.map((skill) => (
          <SkillRow key={skill.name} {...skill} onOpenFile={onOpenFile} />
        ))}
      </Group>
    </>
  );
}

function Group({
  title,
  empty,
  children,
}: {
  title: string;
  empty: string;
  children: ReactNode[];
}): ReactNode {
  return (
    <section aria-label={title} className="not-first:mt-1.5 not-first:border-t not-first:pt-1.5">
      <h2 className="px-2 py-1 font-medium">{title}</h2>
      {children.length > 0 ? <ul>{children}</ul> : <p className="px-2 pb-1 text-muted">{empty}</p>}
    </section>
  );
}

function InstructionRow({
  layer,
  path,
  text,
  importedBy,
  characters,
  cut,
  onOpenFile,
}: LoadedInstruction & Opens): ReactNode {
  const size = countOf(characters, 'character');
  if (path === undefined) {
    return (
      <li>
        <details>
          <summary className={`${ROW} block cursor-pointer`}>
            <Line name={LAYERS[layer]} note={size} prose />
          </summary>
          <p className="mx-2 my-1 border-l pl-2.5 text-muted whitespace-pre-wrap wrap-anywhere">{text}</p>
        </details>
      </li>
    );
  }
  return (
    <li>
      <button type="button" title={size} className={ROW} onClick={() => onOpenFile(path)}>
        <Line name={path} note={importedBy ? `Imported by ${importedBy}` : LAYERS[layer]} />
        {cut && <span className="block text-xs text-warning">Too long: the agent got {size}</span>}
      </button>
    </li>
  );
}

function SkillRow(skill: SessionKnowledge['skills'][number] & Opens): ReactNode {
  const { name, path, description, loaded, untrusted, forAgent, forPeople, onOpenFile } = skill;
  const note = loaded ? 'Loaded' : !forAgent ? 'People only' : forPeople ? '' : 'Agent only';
  return (
    <li>
      <button type="button" title={path} className={ROW} onClick={() => onOpenFile(path)}>
        <Line name={forPeople ? `/${name}` : name} note={note} />
        <span className="block truncate text-xs text-muted">{description}</span>
        {untrusted && (
          <span className="block text-xs text-warning">Its allowed tools wait for a maintainer's trust</span>
        )}
      </button>
    </li>
  );
}

function Line({ name, note, prose }: { name: string; note: string; prose?: boolean }): ReactNode {
  return (
    <span className="flex items-baseline justify-between gap-3">
      <span className={prose ? 'truncate' : 'truncate font-mono text-xs/5'}>{name}</span>
      <span className="max-w-1/2 shrink-0 truncate text-xs text-muted">{note}</span>
    </span>
  );
}
