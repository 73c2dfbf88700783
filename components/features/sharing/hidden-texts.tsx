import { X } from 'lucide-react';
import { type ReactNode, useRef, useState } from 'react';
import { Button, IconButton } from '@/components/ui/button';
import { Field, Input } from '@/components/ui/field';
import { Form } from '@/components/ui/form';
import { useListener } from '@/components/ui/use-listener';
import { MAX_HIDDEN_CHARS, MIN_HIDDEN_CHARS } from '@/lib/protocol/shares';

type Props = { texts: string[]; onChange: (texts: string[]) => void };

export function HiddenTexts({ texts, onChange }: Props): ReactNode {
  const [draft, setDraft] = useState('');
  const typed = useRef(false);
  // What is selected in the preview is offered, unless that would replace something typed.
  useListener('selectionchange', () => {
    const selection = getSelection();
    const inPreview = selection?.anchorNode?.parentElement?.closest('[role=log]');
    const text = inPreview && selection?.toString().trim();
    if (text && !typed.current) setDraft(text.slice(0, MAX_HIDDEN_CHARS));
  });
  const edit = (text: string): void => {
    typed.current = text !== '';
    setDraft(text);
  };
  const text = draft.trim();
  const hide = (): void => {
    onChange([...new Set([...texts, text])]);
    edit('');
  };

  return (
    <Form onSubmit={hide}>
      <Field label="Hide text everywhere" hint="Type it exactly, or select it in the preview.">
        <div className="flex gap-2">
          <Input value={draft} maxLength={MAX_HIDDEN_CHARS} autoComplete="off" onValue={edit} />
          <Button type="submit" disabled={text.length < MIN_HIDDEN_CHARS}>
            Hide
          </Button>
        </div>
      </Field>
      {texts.length > 0 && (
        <ul aria-label="Hidden texts" className="flex flex-wrap gap-1">
          {texts.map((hidden) => (
            <li key={hidden} className="flex max-w-full items-center rounded-md border bg-canvas pl-2">
              <code className="truncate text-xs">{hidden}</code>
              <IconButton
                size="sm"
                label={`Show “${hidden.slice(0, 40)}” again`}
                icon={X}
                onClick={() => onChange(texts.filter((other) => other !== hidden))}
              />
            </li>
          ))}
        </ul>
      )}
    </Form>
  );
}
