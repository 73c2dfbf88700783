import { BookOpen, FlaskConical, SearchCode } from 'lucide-react';
import type { ReactNode } from 'react';
import { useSession } from '@/components/platform/session/session';

const OPENERS = [
  { Icon: BookOpen, text: 'Explain how this project is laid out' },
  { Icon: FlaskConical, text: 'Run the tests and fix what fails' },
  { Icon: SearchCode, text: 'Review the latest commit for bugs' },
];

export function Welcome({ onChoose }: { onChoose: (text: string) => void }): ReactNode {
  const branch = useSession((view) => view.state?.branch);
  return (
    <div className="flex min-h-0 flex-1 overflow-y-auto p-6">
      <div className="m-auto w-full max-w-xs">
        <h2 className="text-lg font-semibold">What should the agent do?</h2>
        <p className="mt-1 text-muted">
          It reads, edits and runs code in this session’s sandbox, on the branch{' '}
          <code className="text-xs text-ink wrap-anywhere">{branch}</code>.
        </p>
        <div className="mt-4 flex flex-col gap-1.5">
          {OPENERS.map(({ Icon, text }) => (
            <button
              key={text}
              type="button"
              className="flex items-center gap-2 rounded-md border px-2.5 py-1.5 text-left hover:bg-hover"
              onClick={() => onChoose(text)}
            >
              <Icon aria-hidden size={14} className="shrink-0 text-muted" />
              {text}
            </button>
          ))}
        </div>
        <p className="mt-4 text-xs text-muted pointer-coarse:hidden">
          Enter sends · Shift+Enter adds a line · Esc stops
        </p>
      </div>
    </div>
  );
}
