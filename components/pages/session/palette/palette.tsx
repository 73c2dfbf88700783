import { Command as CommandIcon, FileSearch } from 'lucide-react';
import { Dialog } from 'radix-ui';
import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from 'react';
import { addedCommands, type Command } from '@/components/platform/commands';
import { useFeatures } from '@/components/platform/feature';
import { COMMANDS_KEYS, GO_TO_FILE_KEYS, keysOf } from '@/components/platform/keys';
import { useViews } from '@/components/platform/workspace/views';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { IconButton } from '@/components/ui/button';
import { pageCommands } from './page-commands';
import { Picker } from './picker';
import { useEarlyListing } from './use-file-choices';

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

  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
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
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent): void => onKeyDown(event);
    addEventListener('keydown', listener, { capture: true });
    return () => removeEventListener('keydown', listener, { capture: true });
  }, []);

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
