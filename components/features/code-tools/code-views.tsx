import { clsx } from 'clsx';
import { CircleX, SquareCode, Stethoscope, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { FileLink } from '@/components/content/file-link';
import { Output } from '@/components/content/output-view';
import { fileAt } from '@/components/content/references';
import { terminalText } from '@/components/content/terminal-text';
import { useHighlight } from '@/components/content/use-highlight';
import { describeFile, firstLine, Images, successOf, textField } from '@/components/features/chat';
import type { Description, ToolDisplay } from '@/components/platform/feature';
import { countOf, formatDuration } from '@/components/ui/format';
import { keyboardScrollable } from '@/components/ui/keyboard-scrollable';
import type { CellOutcome } from '@/lib/protocol/cells';
import type { DiagnosticsDetails, Problem } from '@/lib/protocol/diagnostics';
import { withHiddenRevealed } from '@/lib/text/hidden-characters';
import type { ToolItem } from '@/lib/transcript/items';

export const CODE_TOOLS: Record<string, ToolDisplay> = {
  ExecuteCode: {
    icon: SquareCode,
    verbs: ['Run Python', 'Running Python', 'Ran Python'],
    describe: describeCell,
    body: (call, text) => textField(call.input, 'code') && <Cell call={call} output={text} />,
    opens: ({ result }) => result?.content.some(({ type }) => type === 'image') ?? false,
  },
  Diagnostics: {
    icon: Stethoscope,
    verbs: ['Check', 'Checking', 'Checked'],
    describe: describeCheck,
    body(call) {
      const details = successOf(call);
      return details?.kind === 'diagnostics' && <ProblemList details={details} />;
    },
  },
};

function describeCell(call: ToolItem): Description {
  return { subject: firstLine(textField(call.input, 'code')), note: cellNote(call) };
}

function describeCheck(call: ToolItem): Description {
  const named = call.callId === undefined || textField(call.input, 'file_path');
  return {
    ...(named ? describeFile(call) : { subject: 'changed files', prose: true }),
    note: diagnosticsNote(call),
  };
}

const ENDINGS: Record<CellOutcome, string> = {
  finished: '',
  raised: 'exception',
  interrupted: 'stopped',
  died: 'kernel died',
};

function cellNote({ result }: ToolItem): string | undefined {
  if (result?.details?.kind !== 'cell') return undefined;
  const { outcome, timedOut, durationMs } = result.details;
  const notes = [timedOut ? 'timed out' : ENDINGS[outcome], durationMs >= 1000 && formatDuration(durationMs)];
  return notes.filter(Boolean).join(' · ');
}

function diagnosticsNote({ result }: ToolItem): string | undefined {
  if (result?.details?.kind !== 'diagnostics') return undefined;
  const { checked, total } = result.details;
  if (checked === 0) return 'nothing to check';
  return total === 0 ? 'no problems' : countOf(total, 'problem');
}

/** A cell's output without the marks that tell the model where each image was shown. */
function cellText(output: string): string {
  return output.replace(/^\[Image \d+\]\n?/gm, '').trimEnd();
}

function Cell({ call, output }: { call: ToolItem; output: string }): ReactNode {
  const printed = terminalText(cellText(output));
  return (
    <>
      <CellCode code={textField(call.input, 'code')} />
      {printed && <Output text={printed} fromEnd />}
      <Images call={call} />
    </>
  );
}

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

function ProblemList({ details: { checked, files, notes } }: { details: DiagnosticsDetails }): ReactNode {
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
