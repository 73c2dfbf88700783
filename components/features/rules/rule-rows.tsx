import { clsx } from 'clsx';
import { X } from 'lucide-react';
import { type KeyboardEvent, type ReactNode, useId, useRef } from 'react';
import { IconButton } from '@/components/ui/button';
import { isComposing } from '@/components/ui/composing';
import type { RuleList } from '@/lib/protocol/permissions';
import type { RuleNote } from '@/lib/protocol/rules';
import type { Row } from './draft';

const LIST_NAMES = { allow: 'Allow', ask: 'Ask', deny: 'Deny', none: 'No rule' };

const TONES = {
  allow: 'bg-success-soft text-success',
  ask: 'bg-warning-soft text-warning',
  deny: 'bg-danger-soft text-danger',
  none: 'bg-hover text-muted',
};

export function ListBadge({ list }: { list: RuleList | 'none' }): ReactNode {
  return (
    <span
      className={clsx('w-14 shrink-0 self-start rounded py-0.5 text-center text-xs font-medium', TONES[list])}
    >
      {LIST_NAMES[list]}
    </span>
  );
}

const WORDS: Record<RuleList, { meaning: string; example: string }> = {
  deny: { meaning: 'Refused in every mode', example: 'Read(.env)' },
  ask: { meaning: 'Waits for a person to answer', example: 'Bash(git push:*)' },
  allow: { meaning: 'Runs without asking', example: 'Bash(npm test:*)' },
};

type Props = {
  list: RuleList;
  rows: Row[];
  /** By a rule's place among those that are not blank. */
  noteFor: (index: number, text: string) => RuleNote | undefined;
  offersMaintainer: boolean;
  readOnly: boolean;
  onRows: (rows: Row[]) => void;
};

/** One list, a rule a line. It ends with a blank line, which becomes a rule when it is typed in. */
export function RuleRows({ list, rows, noteFor, offersMaintainer, readOnly, onRows }: Props): ReactNode {
  const id = useId();
  const lines = useRef<HTMLUListElement>(null);
  const shown: Row[] = readOnly || rows.at(-1)?.text === '' ? rows : [...rows, { text: '' }];
  const filled = shown.filter(({ text }) => text.trim());
  const replace = (index: number, ...next: Row[]): void => onRows(shown.toSpliced(index, 1, ...next));
  const focus = (index: number): void =>
    lines.current?.querySelectorAll<HTMLElement>('input[type=text]')[index]?.focus();

  const onKey = (event: KeyboardEvent, index: number): void => {
    if (isComposing(event.nativeEvent)) return;
    const removes = event.key === 'Backspace' && shown[index]?.text === '' && !readOnly;
    if (removes) replace(index);
    if (removes || event.key === 'ArrowUp') focus(index - 1);
    else if (event.key === 'Enter' || event.key === 'ArrowDown') focus(index + 1);
    else return;
    event.preventDefault();
  };

  return (
    <fieldset aria-label={`${LIST_NAMES[list]} rules`} className="min-w-0 py-2">
      <p className="flex gap-2 px-3 pb-1 text-muted">
        <ListBadge list={list} />
        {WORDS[list].meaning}
      </p>
      {shown.length === 0 && <p className="px-3 py-1 text-muted">None</p>}
      <ul ref={lines}>
        {shown.map((row, index) => {
          const note = noteFor(filled.indexOf(row), row.text.trim());
          const isNew = !readOnly && index === shown.length - 1;
          return (
            <li key={index} className="px-1.5">
              <div className="flex items-center gap-1.5">
                <input
                  type="text"
                  aria-label={isNew ? `New ${list} rule` : `${LIST_NAMES[list]} rule ${index + 1}`}
                  aria-invalid={note?.level === 'error'}
                  aria-describedby={note && `${id}-${index}`}
                  placeholder={isNew ? `Add a rule, such as ${WORDS[list].example}` : undefined}
                  spellCheck={false}
                  autoCapitalize="none"
                  autoComplete="off"
                  readOnly={readOnly}
                  value={row.text}
                  className={clsx(
                    'h-7 min-w-0 flex-1 truncate rounded-md border px-1.5 font-mono text-xs -outline-offset-1 placeholder:font-sans not-read-only:hover:bg-panel',
                    isNew ? 'mx-1.5 my-1 border-dashed border-line-strong' : 'border-transparent',
                  )}
                  onChange={(event) => replace(index, { ...row, text: event.target.value })}
                  onKeyDown={(event) => onKey(event, index)}
                  onPaste={(event) => {
                    const pasted = event.clipboardData
                      .getData('text')
                      .trim()
                      .split(/\s*[\r\n]\s*/);
                    if (readOnly || pasted.length < 2) return;
                    event.preventDefault();
                    replace(index, ...(row.text ? [row] : []), ...pasted.map((text) => ({ text })));
                  }}
                />
                {offersMaintainer && !isNew && (
                  <label className="flex shrink-0 items-center gap-1 px-1 text-xs text-muted">
                    <input
                      type="checkbox"
                      className="accent-accent"
                      disabled={readOnly}
                      checked={row.maintainerOnly ?? false}
                      onChange={(event) => replace(index, { ...row, maintainerOnly: event.target.checked })}
                    />
                    Maintainers only
                  </label>
                )}
                {!readOnly && !isNew && (
                  <IconButton
                    size="sm"
                    icon={X}
                    label={`Remove ${row.text || 'this line'}`}
                    onClick={() => {
                      replace(index);
                      focus(index);
                    }}
                  />
                )}
              </div>
              <p
                id={`${id}-${index}`}
                aria-live="polite"
                className={clsx(
                  'px-1.5 text-xs wrap-anywhere not-empty:pb-1',
                  note?.level === 'error' ? 'text-danger' : 'text-warning',
                )}
              >
                {note?.message}
              </p>
            </li>
          );
        })}
      </ul>
    </fieldset>
  );
}
