import { FileQuestion } from 'lucide-react';
import { type ReactNode, useMemo } from 'react';
import { useStore } from 'zustand';
import { DiffEditor } from '@/components/content/monaco/diff-editor';
import type { DiffProps } from '@/components/content/monaco/monaco-diff';
import { EmptyState } from '@/components/ui/empty-state';
import { formatBytes } from '@/components/ui/format';
import { keyboardScrollable } from '@/components/ui/keyboard-scrollable';
import type { FileChange, FileVersion, FileVersions, Hunk } from '@/lib/protocol/changes';
import { type DiffControls, DiffLayer } from './diff-layer';
import { useReview } from './review';

const NOT_SHOWN = {
  large: 'This file is too large to compare',
  binary: 'A binary file cannot be compared',
  repository: 'This folder is a git repository of its own',
};

type Props = {
  file: FileChange;
  versions: FileVersions;
  onControls: (controls: DiffControls | null) => void;
  /** Left out for someone who only watches. */
  onRevert?: (hunk?: Hunk) => void;
};

/** Two versions of a file: as a diff, as pictures, or as the reason that they cannot be shown. */
export function VersionsView(props: Props): ReactNode {
  const notes = notesOn(props.file, props.versions);
  return (
    <>
      {notes.length > 0 && (
        <p className="border-b px-3 py-1.5 text-xs text-muted wrap-anywhere">{notes.join(' ')}</p>
      )}
      <div className="relative min-h-0 flex-1">
        <Body {...props} />
      </div>
    </>
  );
}

function Body(props: Props): ReactNode {
  const { before, after } = props.versions;
  const present = [before, after].filter((version) => version !== null);
  if (present.length === 0) {
    const odd = props.file.path.includes('\ufffd');
    return (
      <EmptyState
        icon={FileQuestion}
        title={odd ? "This file's name is not valid UTF-8" : 'This file is gone'}
      >
        {odd && 'Rename it in a terminal to review it here.'}
      </EmptyState>
    );
  }
  if (present.every((version) => 'text' in version)) return <Texts {...props} />;
  if (present.every(({ kind }) => kind === 'image')) {
    return (
      <div
        ref={keyboardScrollable}
        className="flex h-full flex-wrap content-start justify-center gap-4 overflow-auto p-4"
      >
        <Picture label={after ? 'Before' : 'Deleted'} version={before} />
        <Picture label={before ? 'After' : 'Added'} version={after} />
      </div>
    );
  }
  const reason = (['repository', 'large'] as const).find((kind) => present.some((one) => one.kind === kind));
  return (
    <EmptyState icon={FileQuestion} title={NOT_SHOWN[reason ?? 'binary']}>
      {reason === 'repository'
        ? 'Use git inside it to see its changes.'
        : present.map(({ size }) => formatBytes(size)).join(' → ')}
    </EmptyState>
  );
}

function Picture({ label, version }: { label: string; version: FileVersion | null }): ReactNode {
  if (version?.kind !== 'image') return null;
  return (
    <figure className="flex min-w-48 flex-1 flex-col items-center gap-2">
      <figcaption className="text-xs text-muted">
        {label}, {formatBytes(version.size)}
      </figcaption>
      <img
        alt={label}
        src={`data:${version.mediaType};base64,${version.data}`}
        className="max-w-full rounded border bg-panel"
      />
    </figure>
  );
}

const textOf = (version: FileVersion | null): string => (version && 'text' in version ? version.text : '');

function Texts({ file: { path }, versions, onControls, onRevert }: Props): ReactNode {
  const review = useReview();
  // A new or deleted file is shown as itself. Compared with nothing, it would seem to have lost or gained an empty line.
  const only = versions.before ? (versions.after ? undefined : 'before') : 'after';
  const [before, after] = [textOf(versions[only ?? 'before']), textOf(versions[only ?? 'after'])];
  const bothAreText = versions.before?.kind === 'text' && versions.after?.kind === 'text';
  const inline = useStore(review.store, (state) => state.inline) || only !== undefined;
  const differ = before !== after;
  const options = useMemo(
    (): DiffProps['options'] => ({
      renderSideBySide: !inline,
      renderSideBySideInlineBreakpoint: 560,
      hideUnchangedRegions: { enabled: differ, contextLineCount: 4, minimumLineCount: 6 },
      compactMode: only !== undefined,
      wordWrap: 'on',
      glyphMargin: true,
      lineNumbersMinChars: 3,
      stickyScroll: { enabled: false },
      domReadOnly: true,
      readOnlyMessage: { value: 'Open the file in the editor to change it.' },
    }),
    [inline, differ, only],
  );
  return (
    <DiffEditor path={path} before={before} after={after} options={options}>
      {(view) => (
        <DiffLayer
          view={view}
          path={path}
          before={before}
          after={after}
          only={only}
          onControls={onControls}
          onRevert={bothAreText ? onRevert : undefined}
        />
      )}
    </DiffEditor>
  );
}

/** What has changed that the lines do not show. */
function notesOn({ oldPath }: FileChange, { before, after }: FileVersions): string[] {
  const notes = oldPath ? [`Renamed from ${oldPath}.`] : [];
  const changed = (what: string, from?: string, to?: string): void => {
    if (from && to && from !== to) notes.push(`${what} changed from ${from} to ${to}.`);
  };
  const typeOf = (version: FileVersion | null): string | undefined =>
    version ? (version.kind === 'link' ? 'a link' : 'a file') : undefined;
  changed('It', typeOf(before), typeOf(after));
  if ((after ?? before)?.kind === 'link') notes.push('A symbolic link; this is its target.');
  if (after && after.executable !== (before?.executable ?? false)) {
    notes.push(after.executable ? 'Now executable.' : 'No longer executable.');
  }
  if (before?.kind === 'text' && after?.kind === 'text') {
    changed('The encoding', before.format, after.format);
    changed('Line endings', before.endings, after.endings);
  }
  if ((after ?? before)?.size === 0 && (after ?? before)?.kind === 'text') notes.push('The file is empty.');
  return notes;
}
