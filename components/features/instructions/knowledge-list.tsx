import type { ReactNode } from 'react';
import { countOf } from '@/components/ui/format';
import type { LoadedInstruction, SessionKnowledge } from '@/lib/protocol/knowledge';

const ROW = 'w-full rounded-md px-2 py-1 text-left -outline-offset-2 hover:bg-hover';

const LAYERS: Record<LoadedInstruction['layer'], string> = {
  organisation: "The organisation's",
  user: "The session owner's",
  project: 'Whole project',
  folder: 'Its folder',
  rule: 'Matching files',
};

type Opens = { onOpenFile: (path: string) => void };

export function KnowledgeList({ knowledge, onOpenFile }: { knowledge: SessionKnowledge } & Opens): ReactNode {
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
