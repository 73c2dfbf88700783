import type { ReactNode } from 'react';
import { CopyButton } from '@/components/ui/copy-button';
import { keyboardScrollable } from '@/components/ui/keyboard-scrollable';
import { useHighlight } from './use-highlight';

export function CodeBlock({ code, language }: { code: string; language: string }): ReactNode {
  const lines = useHighlight(code, language);
  return (
    <div className="group/code relative rounded-md border bg-panel">
      <pre ref={keyboardScrollable} className="overflow-x-auto py-2 pr-9 pl-3 text-xs/5">
        <code>
          {lines.map((line, index) => (
            <span key={index}>
              {line}
              {'\n'}
            </span>
          ))}
        </code>
      </pre>
      <div className="absolute top-1.5 right-1.5 flex rounded-md bg-panel opacity-0 group-hover/code:opacity-100 focus-within:opacity-100 pointer-coarse:opacity-100">
        <CopyButton text={code} label="Copy the code" />
      </div>
    </div>
  );
}
