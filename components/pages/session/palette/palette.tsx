import { Command as CommandIcon, FileSearch, Search } from 'lucide-react';
import { Dialog } from 'radix-ui';
import {
  type KeyboardEvent,
  type ReactNode,
  useEffect,
  useEffectEvent,
  useId,
  useRef,
  useState,
} from 'react';
import { addedCommands, type Command } from '@/components/platform/commands';
import { useFeatures } from '@/components/platform/feature';
import { COMMANDS_KEYS, GO_TO_FILE_KEYS, keysOf } from '@/components/platform/keys';
import { useViews } from '@/components/platform/workspace/views';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { IconButton } from '@/components/ui/button';
import { isComposing } from '@/components/ui/composing';
import { Listbox, optionId } from '@/components/ui/listbox';
import { useListener } from '@/components/ui/use-listener';
import { type Choice, ChoiceLabel } from './choice';
import { commandChoices, pageCommands } from './commands';
import { useEarlyListing, useFileChoices } from './use-file-choices';

/** Quick open and the command palette, with their button. It also listens for every command's keys. */
export function Palette(): ReactNode {
  const workspace = useWorkspace();
  const features = useFeatures();
  const views = useViews();
  const [opened, setOpened] = useState<{ initial: string; commands: Command[] }>();
  const opener = useRef<Element>(null);
  const chosen = useRef<() => void>(undefined);
  useEarlyListing();

  const commands = (): Command[] => [
    { label: 'Go to file', icon: FileSearch, keys: GO_TO_FILE_KEYS, onSelect: () => open('') },
    ...pageCommands(
      workspace.layout,
      views,
      features.flatMap((feature) => feature.commands?.(workspace) ?? []),
    ),
    ...addedCommands(),
  ];
  function open(initial: string): void {
    opener.current = document.activeElement;
    setOpened({ initial, commands: commands() });
  }
  // A choice runs once the focus is back where it was, so that it may move it on.
  const closeAndRun = (run: () => void): void => {
    chosen.current = run;
    setOpened(undefined);
  };
  const onClosed = (event: Event): void => {
    event.preventDefault();
    if (opener.current instanceof HTMLElement) opener.current.focus();
    const run = chosen.current;
    chosen.current = undefined;
    if (run) queueMicrotask(run);
  };

  const onKeyDown = (event: globalThis.KeyboardEvent): void => {
    const keys = keysOf(event);
    if (!keys) return;
    const run =
      keys === COMMANDS_KEYS
        ? () => open('>')
        : commands().find((command) => command.keys === keys)?.onSelect;
    if (!run) return;
    event.preventDefault();
    event.stopPropagation();
    if (opened) closeAndRun(run);
    else run();
  };
  useListener('keydown', onKeyDown, true);

  return (
    <>
      <IconButton
        label="Files and commands"
        icon={CommandIcon}
        className="mt-auto"
        onClick={() => open('')}
      />
      {opened && (
        <Dialog.Root open onOpenChange={() => setOpened(undefined)}>
          <Dialog.Portal>
            <Dialog.Content
              aria-describedby={undefined}
              className="fixed inset-x-3 top-12 z-50 mx-auto max-w-xl overflow-hidden rounded-lg border border-line-strong bg-raised shadow-float outline-none"
              // Left to the dialog, the field's `>` would be selected, and the first letter would replace it.
              onOpenAutoFocus={(event) => {
                event.preventDefault();
                const field = event.target instanceof Element ? event.target.querySelector('input') : null;
                field?.focus();
                field?.setSelectionRange(field.value.length, field.value.length);
              }}
              onCloseAutoFocus={onClosed}
            >
              <Dialog.Title className="sr-only">Files and commands</Dialog.Title>
              <Picker {...opened} onRun={closeAndRun} />
            </Dialog.Content>
          </Dialog.Portal>
        </Dialog.Root>
      )}
    </>
  );
}

const STEPS: Record<string, number> = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10 };

type Props = { initial: string; commands: Command[]; onRun: (run: () => void) => void };

/** A field that finds files, or commands after a `>`. It keeps the focus while the arrow keys move in its list. */
function Picker({ initial, commands, onRun }: Props): ReactNode {
  const id = useId();
  const [typed, setTyped] = useState(initial);
  const [movedTo, setMovedTo] = useState<string>();
  const [entered, setEntered] = useState(false);
  const wantsCommand = typed.startsWith('>');
  const files = useFileChoices(wantsCommand ? undefined : typed);
  const { items, query, busy, note } = wantsCommand ? commandChoices(commands, typed.slice(1).trim()) : files;
  const active = Math.max(
    0,
    items.findIndex(({ key }) => key === movedTo),
  );
  const activeId = items[active] && optionId(id, active);

  const type = (text: string): void => {
    setTyped(text);
    setMovedTo(undefined);
    setEntered(false);
  };
  const choose = (choice: Choice | undefined): void => {
    setEntered(false);
    if (choice && 'run' in choice) onRun(choice.run);
    else if (choice) type(choice.completion);
  };
  // Someone who types faster than the answers come means the best match for all that they typed.
  const chooseActive = useEffectEvent(() => choose(items[active]));
  useEffect(() => {
    // oxlint-disable-next-line react/set-state-in-effect -- the server's answer is an outside event
    if (entered && !busy) chooseActive();
  }, [entered, busy]);

  const onKeyDown = (event: KeyboardEvent): void => {
    if (isComposing(event.nativeEvent)) return;
    const step = STEPS[event.key];
    if (step) {
      const wrapped = (active + step + items.length) % items.length;
      const clamped = Math.max(0, Math.min(active + step, items.length - 1));
      setMovedTo(items[Math.abs(step) === 1 ? wrapped : clamped]?.key);
    } else if (event.key !== 'Enter') return;
    else if (busy && movedTo === undefined) setEntered(true);
    else choose(items[active]);
    event.preventDefault();
  };

  /* oxlint-disable jsx-a11y/prefer-tag-over-role -- a native list cannot be steered from a text box */
  return (
    <>
      <div className="flex items-center gap-2 border-b px-3">
        <Search aria-hidden size={14} className="shrink-0 text-muted" />
        <input
          role="combobox"
          aria-label={wantsCommand ? 'Command' : 'File'}
          aria-expanded={items.length > 0}
          aria-controls={id}
          aria-activedescendant={activeId}
          aria-autocomplete="list"
          autoCapitalize="none"
          autoComplete="off"
          spellCheck={false}
          maxLength={500}
          placeholder="Go to a file. Add :12 for a line, or start with > for commands"
          className="h-10 min-w-0 flex-1 outline-none"
          value={typed}
          onChange={(event) => type(event.target.value)}
          onKeyDown={onKeyDown}
        />
      </div>
      <Listbox
        id={id}
        hidden={items.length === 0}
        aria-label={wantsCommand ? 'Commands' : 'Files'}
        aria-busy={Boolean(busy)}
        className="max-h-[min(24rem,60vh)]"
        items={items}
        keyOf={(choice) => choice.key}
        active={active}
        onChoose={choose}
      >
        {(choice) => <ChoiceLabel choice={choice} query={query} />}
      </Listbox>
      <output className="block px-3 py-2.5 text-muted empty:hidden">{items.length === 0 && note}</output>
    </>
  );
}
