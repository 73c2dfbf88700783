import type { ReactNode } from 'react';
import { unframed } from '@/lib/text/material';
import { Markdown } from './markdown';
import { Output } from './output-view';

const ROW = 'px-2.5 py-1.5';

/** What the agent got: the small model's answer, or else the text exactly as it was. */
export function Reading({
  question,
  text: result,
  isAnswer,
}: {
  question: string;
  text: string;
  isAnswer: boolean;
}): ReactNode {
  const { text, notes } = unframed(result);
  return (
    <>
      {question && <p className={`${ROW} font-medium wrap-anywhere`}>{question}</p>}
      {isAnswer ? <Prose text={text} /> : text && <Output text={text} />}
      {notes.length > 0 && <p className={`${ROW} text-xs text-muted wrap-anywhere`}>{notes.join(' ')}</p>}
    </>
  );
}

export function Prose({ text }: { text: string }): ReactNode {
  return (
    <div className={`${ROW} max-h-72 overflow-y-auto -outline-offset-2`}>
      <Markdown text={text} />
    </div>
  );
}
