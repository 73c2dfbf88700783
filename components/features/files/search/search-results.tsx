import { clsx } from 'clsx';
import { ChevronRight } from 'lucide-react';
import { type KeyboardEvent, type ReactNode, type Ref, useId, useMemo, useRef, useState } from 'react';
import { VList, type VListHandle } from 'virtua';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { nameOf, parentOf } from '@/components/platform/workspace/workspace-paths';
import { FileIcon } from '@/components/ui/file-icon';
import type { FoundLine, FoundText } from '@/lib/protocol/text-search';

const ROW_HEIGHT = 24;

/** A file's heading, or one of its lines. */
type Row = { key: string; path: string; count: number; line?: FoundLine };

function rowsOf(files: FoundText['files'], folded: string[]): Row[] {
  return files.flatMap(({ path, lines }) => [
    { key: path, path, count: lines.length },
    ...(folded.includes(path) ? [] : lines).map((line) => ({
      key: `${path}//${line.number}`,
      path,
      count: 1,
      line,
    })),
  ]);
}

type Props = { ref: Ref<HTMLDivElement>; files: FoundText['files']; onLeave: () => void };

/** Draws only the rows in view, so the tree itself keeps the focus. */
export function SearchResults({ ref, files, onLeave }: Props): ReactNode {
  const { openFile } = useWorkspace();
  const id = useId();
  const list = useRef<VListHandle>(null);
  const [folded, setFolded] = useState<string[]>([]);
  const [selected, setSelected] = useState<string>();
  const rows = useMemo(() => rowsOf(files, folded), [files, folded]);
  const found = rows.findIndex(({ key }) => key === selected);
  const current = found >= 0 ? found : Number(Boolean(rows[1]?.line));

  const select = (index: number): void => {
    const within = Math.max(0, Math.min(index, rows.length - 1));
    setSelected(rows[within]?.key);
    list.current?.scrollToIndex(within, { align: 'nearest' });
  };
  const fold = (path: string, shut: boolean): void => {
    setFolded([...folded.filter((other) => other !== path), ...(shut ? [path] : [])]);
    setSelected(path);
  };
  const activate = ({ key, path, line }: Row, focus: boolean): void => {
    setSelected(key);
    if (line) openFile(path, { line: line.number, column: line.column, preview: !focus, focus });
    else fold(path, !folded.includes(path));
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const row = rows[current];
    if (!row || event.ctrlKey || event.metaKey || event.altKey) return;
    const actions: Record<string, () => void> = {
      ArrowDown: () => select(current + 1),
      ArrowUp: () => (current === 0 ? onLeave() : select(current - 1)),
      Home: () => select(0),
      End: () => select(rows.length),
      ArrowLeft: () =>
        row.line ? select(rows.findIndex(({ key }) => key === row.path)) : fold(row.path, true),
      ArrowRight: () => row.line ?? fold(row.path, false),
      Enter: () => activate(row, true),
      ' ': () => activate(row, false),
      Escape: onLeave,
    };
    if (actions[event.key]) event.preventDefault();
    actions[event.key]?.();
  };
  const pointerFor = (row: Row): { onClick: () => void; onDoubleClick: () => void } => ({
    onClick: () => activate(row, false),
    onDoubleClick: () => row.line && activate(row, true),
  });

  return (
    <div
      ref={ref}
      role="tree"
      tabIndex={0}
      aria-label="Results"
      aria-activedescendant={`${id}-${current}`}
      className="group min-h-0 flex-1 outline-none"
      onKeyDown={onKeyDown}
    >
      <VList ref={list} data={rows} itemSize={ROW_HEIGHT} keepMounted={[current]}>
        {(row, index) => (
          <div
            key={row.key}
            id={`${id}-${index}`}
            role="treeitem"
            title={row.line ? `${row.path}:${row.line.number}` : row.path}
            aria-level={row.line ? 2 : 1}
            aria-selected={index === current}
            aria-expanded={row.line ? undefined : !folded.includes(row.path)}
            style={{ height: ROW_HEIGHT }}
            className={clsx(
              'mx-1 flex cursor-pointer items-center gap-1.5 rounded px-1 -outline-offset-1 outline-accent select-none hover:bg-hover/60',
              index === current && 'group-focus:bg-accent-soft group-focus-visible:outline',
              index === found && 'bg-hover',
            )}
            {...pointerFor(row)}
          >
            {row.line ? <Excerpt line={row.line} /> : <Heading row={row} open={!folded.includes(row.path)} />}
          </div>
        )}
      </VList>
    </div>
  );
}

function Heading({ row: { path, count }, open }: { row: Row; open: boolean }): ReactNode {
  return (
    <>
      <ChevronRight aria-hidden size={14} className={clsx('shrink-0 text-muted', open && 'rotate-90')} />
      <FileIcon name={path} />
      <span className="truncate">{nameOf(path)}</span>
      <span className="flex-1 truncate text-xs text-muted">{parentOf(path)}</span>
      <span className="pr-1 text-xs text-muted tabular-nums">{count}</span>
    </>
  );
}

function Excerpt({ line }: { line: FoundLine }): ReactNode {
  return (
    <>
      <span className="min-w-7 shrink-0 text-right text-xs text-muted tabular-nums">{line.number}</span>
      <span className="truncate text-xs">
        {line.parts.map((part, index) =>
          index % 2 === 0 ? (
            part
          ) : (
            <mark key={index} className="rounded-xs bg-warning/25 text-ink">
              {part}
            </mark>
          ),
        )}
      </span>
    </>
  );
}
