import { clsx } from 'clsx';
import { CircleX, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { FileLink } from '@/components/content/file-link';
import { fileAt } from '@/components/content/references';
import { useHighlight } from '@/components/content/use-highlight';
import { countOf } from '@/components/ui/format';
import { keyboardScrollable } from '@/components/ui/keyboard-scrollable';
import type { DiagnosticsDetails, Problem } from '@/lib/protocol/diagnostics';
import { withHiddenRevealed } from '@/lib/text/hidden-characters';

export function CellCode({ code }: { code: string }): ReactNode {
  const lines = useHighlight(withHiddenRevealed(code.trimEnd()), 'python');
  return (
    <pre
      ref={keyboardScrollable}
      className="max-h-48 overflow-y-auto px-2.5 py-1.5 text-xs/5 whitespace-pre-wrap wrap-anywhere"
    >
      {lines.map((line, index) => (
        <span key={index} className="block min-h-5">
          {line}
        </span>
      ))}
    </pre>
  );
}

export function ProblemList({
  details: { checked, files, notes },
}: {
  details: DiagnosticsDetails;
}): ReactNode {
  return (
    <div ref={keyboardScrollable} className="max-h-72 overflow-y-auto px-2.5 py-1.5 text-xs/5">
      <ul aria-label="Problems" className="space-y-1">
        {files.flatMap(({ path, problems }) =>
          problems.map((problem, index) => (
            <ProblemRow key={`${index}:${path}`} path={path} problem={problem} />
          )),
        )}
      </ul>
      <p className="whitespace-pre-wrap text-muted wrap-anywhere">
        {[`Checked ${countOf(checked, 'file')}.`, ...notes].join('\n')}
      </p>
    </div>
  );
}

function ProblemRow({ path, problem }: { path: string; problem: Problem }): ReactNode {
  const { severity, line, message, code } = problem;
  const Icon = severity === 'error' ? CircleX : TriangleAlert;
  const file = fileAt(path, line);
  return (
    <li className="relative flex gap-1.5">
      <Icon
        aria-hidden
        size={12}
        className={clsx('mt-1 shrink-0', severity === 'error' ? 'text-danger' : 'text-warning')}
      />
      <div className="min-w-0 wrap-anywhere">
        <span className="sr-only">{severity} </span>
        {file && (
          <FileLink file={file} className="font-mono text-accent">
            {file.path}:{line}
          </FileLink>
        )}
        {code && <span className="ml-2 text-muted">{code}</span>}
        <p className="whitespace-pre-wrap">{message}</p>
      </div>
    </li>
  );
}
