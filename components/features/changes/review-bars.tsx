import {
  ArrowDown,
  ArrowUp,
  ChevronLeft,
  ChevronRight,
  Columns2,
  FilePen,
  type LucideIcon,
  MessageSquarePlus,
  Rows2,
  Undo2,
  X,
} from 'lucide-react';
import type { KeyboardEvent, ReactNode } from 'react';
import { useStore } from 'zustand';
import { DiffStat } from '@/components/content/diff-view';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { Button, IconButton } from '@/components/ui/button';
import { ExactText } from '@/components/ui/exact-text';
import type { FileChange } from '@/lib/protocol/changes';
import { isViewed, useReview } from './review';
import { StatusMark } from './status-mark';

/** The diff cannot be typed in, so letters are free. What changes a file takes two keys. */
const KEYS = {
  nextChange: { key: 'N', label: 'Next change' },
  previousChange: { key: 'P', label: 'Previous change' },
  nextFile: { key: 'J', label: 'Next file' },
  previousFile: { key: 'K', label: 'Previous file' },
  comment: { key: 'C', label: 'Comment on the selected lines' },
  viewed: { key: 'V', label: 'Mark as viewed' },
  revertHunk: { key: 'Alt+R', label: 'Revert this change' },
  undo: { key: 'Ctrl+Z', label: 'Undo' },
};
type Command = keyof typeof KEYS;
/** Those that are possible now. */
export type Commands = Partial<Record<Command, () => void>>;

export function labelOf(command: Command): string {
  return `${KEYS[command].label} (${KEYS[command].key})`;
}

/** Monaco's own field, `.inputarea`, is the diff itself. */
const FIELDS = 'input:not([type=checkbox]), textarea:not(.inputarea)';

export function runCommandFor(event: KeyboardEvent, commands: Commands): void {
  if (event.shiftKey || (event.target instanceof Element && event.target.matches(FIELDS))) return;
  // With Alt on a Mac, or a layout without Latin letters, the key in that letter's place.
  const letter = /^[a-z]$/i.test(event.key) ? event.key.toUpperCase() : event.code.replace('Key', '');
  const pressed = `${event.ctrlKey || event.metaKey ? 'Ctrl+' : ''}${event.altKey ? 'Alt+' : ''}${letter}`;
  const [name] = Object.entries(KEYS).find(([, { key }]) => key === pressed) ?? [];
  if (!name) return;
  event.preventDefault();
  event.stopPropagation();
  Object.entries(commands).find(([command]) => command === name)?.[1]?.();
}

function CommandButton({ of, name, icon }: { of: Commands; name: Command; icon: LucideIcon }): ReactNode {
  return (
    <IconButton label={labelOf(name)} icon={icon} size="sm" repeats disabled={!of[name]} onClick={of[name]} />
  );
}

type FileBarProps = { path: string; file?: FileChange; position?: string; commands: Commands };

export function FileBar({ path, file, position, commands }: FileBarProps): ReactNode {
  const { layout } = useWorkspace();
  return (
    <div className="flex h-9 shrink-0 items-center gap-0.5 border-b bg-panel pr-1.5 pl-3">
      <div className="flex min-w-0 flex-1 items-center gap-2 pr-2">
        {file && <StatusMark status={file.status} />}
        <h2 title={path} className="truncate font-medium">
          <ExactText text={path} />
        </h2>
        {file?.lines && <DiffStat diff={file.lines} />}
      </div>
      <CommandButton of={commands} name="previousFile" icon={ChevronLeft} />
      <span className="text-xs whitespace-nowrap text-muted tabular-nums">{position}</span>
      <CommandButton of={commands} name="nextFile" icon={ChevronRight} />
      <IconButton label="Close the review" icon={X} size="sm" onClick={() => layout.coverEditor()} />
    </div>
  );
}

type ReviewBarProps = {
  file: FileChange;
  commands: Commands;
  /** Two texts are shown. */
  comparing: boolean;
  onRevert?: () => void;
};

export function ReviewBar({ file, commands, comparing, onRevert }: ReviewBarProps): ReactNode {
  const review = useReview();
  const { openFile, readOnly } = useWorkspace();
  const { inline, viewed } = useStore(review.store);
  return (
    <div className="flex h-8 shrink-0 items-center gap-0.5 border-b px-1.5">
      <CommandButton of={commands} name="previousChange" icon={ArrowUp} />
      <CommandButton of={commands} name="nextChange" icon={ArrowDown} />
      <IconButton
        label={inline ? 'Show side by side' : 'Show inline'}
        icon={inline ? Columns2 : Rows2}
        size="sm"
        disabled={!comparing}
        className="@max-[560px]:hidden"
        onClick={() => review.set({ inline: !inline })}
      />
      {!readOnly && <CommandButton of={commands} name="comment" icon={MessageSquarePlus} />}
      {file.status !== 'deleted' && (
        <IconButton
          label="Open in the editor"
          icon={FilePen}
          size="sm"
          onClick={() => openFile(file.path, { focus: true })}
        />
      )}
      <span className="flex-1" />
      {onRevert && (
        <Button size="sm" variant="ghost" icon={Undo2} onClick={onRevert}>
          Revert file
        </Button>
      )}
      <label
        title={labelOf('viewed')}
        className="flex h-6 items-center gap-1.5 px-1.5 text-xs font-medium text-muted"
      >
        <input
          type="checkbox"
          className="size-3.5 accent-accent"
          checked={isViewed(viewed, file)}
          onChange={commands.viewed}
        />
        Viewed
      </label>
    </div>
  );
}
