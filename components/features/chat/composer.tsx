import { ArrowUp, Square, X } from 'lucide-react';
import type { ClipboardEvent, KeyboardEvent, ReactNode, RefObject } from 'react';
import { useStore } from 'zustand';
import { Slot } from '@/components/platform/feature';
import { useOutbox, useSession, useSessionClient } from '@/components/platform/session/session';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { Banner } from '@/components/ui/banner';
import { IconButton } from '@/components/ui/button';
import { isComposing } from '@/components/ui/composing';
import { AttachButton, DraftAttachments } from './attachments/attachments';
import { activeOptionId, SuggestionList, useCompletion } from './completion/use-completion';

type Props = {
  input: RefObject<HTMLTextAreaElement | null>;
  onlyReads: boolean;
  onFiles: (files: File[]) => void;
  onStop: (() => void) | undefined;
};

/** Enough to fill the box at its tallest. */
const MIRRORED_CHARS = 5000;
const TEXT = 'col-start-1 row-start-1 px-3 pt-2 text-base wrap-anywhere pointer-coarse:text-lg';

export function Composer({ input, onlyReads, onFiles, onStop }: Props): ReactNode {
  const { outbox } = useSessionClient();
  const selected = useWorkspace().editor.selection;
  const draft = useOutbox((view) => view.draft);
  const refusal = useOutbox((view) => view.refusal);
  const gone = useSession((view) => view.connection === 'gone');
  const owner = useSession((view) => view.state?.owner.name);
  const archived = useSession((view) => Boolean(view.state?.archivedAt));
  const text = onlyReads ? '' : draft;
  const { images, refusals } = useStore(outbox.images.store);
  const blank = text.trim() === '' && images.length === 0;
  const completion = useCompletion(input, text);
  const activeOption = activeOptionId(completion);
  const whyClosed = archived
    ? 'An archived session takes no messages.'
    : `You can read ${owner}’s session. Sending takes its owner, an invited developer or a maintainer.`;
  const placeholder = onlyReads
    ? whyClosed
    : onStop
      ? 'Add a message for the next step'
      : 'Ask anything. / for commands, @ for files';

  const send = (): void => {
    // A selection goes once, and not with every later message.
    if (!gone && outbox.sendDraft(selected.getState().selection)) selected.setState({ selection: undefined });
    input.current?.focus();
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (isComposing(event.nativeEvent) || completion.onKeyDown(event)) return;
    if (event.key !== 'Enter' || event.shiftKey) return;
    event.preventDefault();
    send();
  };
  const onPaste = (event: ClipboardEvent): void => {
    const { files, types } = event.clipboardData;
    // A word processor or spreadsheet puts a picture of the copied text beside the text itself.
    if (files.length === 0 || (types.includes('text/html') && types.includes('text/plain'))) return;
    event.preventDefault();
    onFiles([...files]);
  };

  return (
    <>
      {refusal && <Banner tone="danger">Not sent. {refusal}</Banner>}
      {refusals.length > 0 && (
        <Banner
          tone="danger"
          actions={
            <IconButton
              size="sm"
              label="Dismiss"
              icon={X}
              onClick={() => outbox.images.store.setState({ refusals: [] })}
            />
          }
        >
          {refusals.join('\n')}
        </Banner>
      )}
      <div className="relative rounded-lg border border-line-strong bg-raised transition-colors has-[textarea:focus]:border-accent">
        <SuggestionList completion={completion} />
        {!onlyReads && <DraftAttachments selected={selected} onRemoved={() => input.current?.focus()} />}
        <div className="grid grid-cols-1">
          {/* An unseen copy of the text gives the box its height, whatever the pane's width. */}
          <div
            aria-hidden
            className={`${TEXT} invisible max-h-[35vh] min-h-9 overflow-hidden whitespace-pre-wrap`}
          >
            {`${text.slice(0, MIRRORED_CHARS) || placeholder} `}
          </div>
          <textarea
            ref={input}
            aria-label="Message"
            aria-autocomplete="list"
            aria-controls={activeOption && completion.listId}
            aria-activedescendant={activeOption}
            placeholder={placeholder}
            disabled={onlyReads}
            rows={1}
            dir="auto"
            enterKeyHint="send"
            value={text}
            className={`${TEXT} resize-none outline-none`}
            onChange={(event) => {
              outbox.setDraft(event.target.value);
              completion.follow();
            }}
            onSelect={completion.follow}
            onBlur={completion.follow}
            onPaste={onPaste}
            onKeyDown={onKeyDown}
          />
        </div>
        <div className="flex items-center gap-1.5 p-1.5">
          <div className="flex min-w-0 flex-1">
            <Slot name="inComposer" props={{ disabled: onlyReads || gone }} />
          </div>
          <AttachButton disabled={onlyReads || gone} onFiles={onFiles} />
          {onStop && (
            <IconButton
              size="sm"
              variant="secondary"
              label="Stop"
              aria-keyshortcuts="Escape"
              icon={Square}
              className="pointer-coarse:size-8 [&>svg]:size-2.5 [&>svg]:fill-current"
              onClick={onStop}
            />
          )}
          {!(onStop && blank) && (
            <IconButton
              size="sm"
              variant="primary"
              label="Send"
              icon={ArrowUp}
              disabled={blank || gone}
              className="pointer-coarse:size-8"
              onClick={send}
            />
          )}
        </div>
      </div>
    </>
  );
}
