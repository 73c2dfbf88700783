import { clsx } from 'clsx';
import type { ReactNode } from 'react';
import { unframed } from '@/lib/text/material';
import { FileLink } from './file-link';
import { LinkedPlaces } from './linked-places';
import { Markdown } from './markdown';
import { searchLines } from './search-lines';
import { languageOf, useHighlight } from './use-highlight';

const BOX = 'max-h-72 overflow-y-auto px-2.5 py-1.5 font-mono text-xs/5 [tab-size:4] -outline-offset-2';
const WRAP = 'min-w-0 whitespace-pre-wrap wrap-anywhere';

/** With `fromEnd` it opens at its last line and stays there as it grows, unless it is scrolled back. */
export function Output({ text, fromEnd }: { text: string; fromEnd?: boolean }): ReactNode {
  return (
    <div className={clsx(BOX, fromEnd && 'flex flex-col-reverse')}>
      <pre className={WRAP}>
        <LinkedPlaces text={text} />
      </pre>
    </div>
  );
}

const NUMBERED = /^\s*(\d+)\t(.*)$/s;

/** A file as Read gave it to the model: each line is a number, a tab and the text. */
export function FileContent({ path, text }: { path: string; text: string }): ReactNode {
  const lines = text.split('\n').map((line) => ({ line, parts: NUMBERED.exec(line) }));
  const code = useHighlight(lines.map(({ parts }) => parts?.[2] ?? '').join('\n'), languageOf(path));
  return (
    <div className={clsx(BOX, 'grid grid-cols-[auto_1fr] gap-x-3')}>
      {lines.map(({ line, parts }, index) => (
        <div key={index} className="contents">
          <span className="text-right text-muted select-none">{parts?.[1]}</span>
          <span className={clsx(WRAP, !parts && 'text-muted')}>{parts ? code[index] : line}</span>
        </div>
      ))}
    </div>
  );
}

/** Search results, each of which opens its file. */
export function Matches({ text, base }: { text: string; base: string }): ReactNode {
  return (
    <div className={clsx(BOX, 'grid grid-cols-[auto_1fr] gap-x-3')}>
      {searchLines(text, base).map(({ label, file, number, context }, index) => (
        <div key={index} className={clsx('contents', (context || !file) && 'text-muted')}>
          {number && file ? (
            <>
              <FileLink file={file} className="self-start justify-self-end text-muted">
                {number}
              </FileLink>
              <span className={WRAP}>{label}</span>
            </>
          ) : (
            <span className={clsx(WRAP, 'col-span-2')}>
              {file ? (
                <FileLink file={file} className="text-accent">
                  {label}
                </FileLink>
              ) : (
                label
              )}
            </span>
          )}
        </div>
      ))}
    </div>
  );
}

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
