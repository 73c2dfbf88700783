import { useMutation } from '@tanstack/react-query';
import { clsx } from 'clsx';
import { X } from 'lucide-react';
import { Dialog as Radix, Slot } from 'radix-ui';
import { type ReactElement, type ReactNode, useState } from 'react';
import { ErrorBanner } from './banner';
import { Button } from './button';
import { CopyBlock } from './copy-button';
import { Select } from './field';

type Props = {
  title: string;
  description: ReactNode;
  wide?: boolean;
  onClose: () => void;
  children: ReactNode;
};

/** Open for as long as it is rendered, so a form inside starts afresh each time. */
export function Dialog({ title, description, wide, onClose, children }: Props): ReactNode {
  const [opener] = useState(() => document.activeElement);
  return (
    <Radix.Root open onOpenChange={onClose}>
      <Radix.Portal>
        <Radix.Overlay className="fixed inset-0 z-40 animate-appear overflow-y-auto bg-scrim p-3 pt-[12vh]">
          <Radix.Content
            className={clsx(
              'relative mx-auto w-full rounded-lg border bg-raised p-5 shadow-float outline-none',
              wide ? 'max-w-xl' : 'max-w-lg',
            )}
            onEscapeKeyDown={(event) => isInOpenList(event) && event.preventDefault()}
            onCloseAutoFocus={() => opener instanceof HTMLElement && opener.focus()}
          >
            <Radix.Title className="pr-8 text-lg font-semibold wrap-anywhere">{title}</Radix.Title>
            <Radix.Description className="mt-1 mb-4 text-muted wrap-anywhere">
              {description}
            </Radix.Description>
            {children}
            <Radix.Close
              aria-label="Close"
              className="absolute top-4 right-4 rounded-md p-1.5 text-muted hover:bg-hover"
            >
              <X aria-hidden size={16} />
            </Radix.Close>
          </Radix.Content>
        </Radix.Overlay>
      </Radix.Portal>
    </Radix.Root>
  );
}

/** Escape then closes only the field's list. */
function isInOpenList({ target }: KeyboardEvent): boolean {
  return target instanceof Element && target.matches('[role=combobox][aria-expanded=true]');
}

export function DialogActions({ children }: { children: ReactNode }): ReactNode {
  return <div className="flex flex-wrap justify-end gap-2 pt-1">{children}</div>;
}

type ConfirmProps = Omit<Props, 'children'> & {
  action: string;
  disabled?: boolean;
  onConfirm: () => Promise<unknown>;
  children?: ReactNode;
};

/** Asks before something that cannot be undone, and stays open with the reason if it fails. */
export function ConfirmDialog({ action, disabled, onConfirm, children, ...dialog }: ConfirmProps): ReactNode {
  const confirm = useMutation({ mutationFn: onConfirm, onSuccess: dialog.onClose });
  return (
    <Dialog {...dialog}>
      <div className="flex flex-col gap-3">
        {children}
        <ErrorBanner error={confirm.error} />
        <DialogActions>
          <Button onClick={dialog.onClose}>Cancel</Button>
          <Button
            variant="danger"
            disabled={disabled}
            busy={confirm.isPending}
            onClick={() => confirm.mutate()}
          >
            {action}
          </Button>
        </DialogActions>
      </div>
    </Dialog>
  );
}

type OpensProps = { dialog: (close: () => void) => ReactNode; children: ReactElement };

/** Opens a dialog when its child is pressed. The dialog goes when the child does. */
export function Opens({ dialog, children }: OpensProps): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Slot.Root onClick={() => setOpen(true)}>{children}</Slot.Root>
      {open && dialog(() => setOpen(false))}
    </>
  );
}

/** Asks first when its child is pressed. */
export function Confirm({
  children,
  ...question
}: Omit<ConfirmProps, 'onClose'> & { children: ReactElement }): ReactNode {
  return <Opens dialog={(close) => <ConfirmDialog {...question} onClose={close} />}>{children}</Opens>;
}

type ConfirmedSelectProps<Option extends { value: string; label: string }> = {
  'aria-label': string;
  value: Option['value'];
  options: readonly Option[];
  disabled?: boolean;
  question: (wanted: Option) => { title: string; description: string; action: string };
  onConfirm: (value: Option['value']) => Promise<unknown>;
};

/** For a choice that is saved at once and grants something. An arrow key or a letter changes a closed select. */
export function ConfirmedSelect<Option extends { value: string; label: string }>({
  question,
  onConfirm,
  ...select
}: ConfirmedSelectProps<Option>): ReactNode {
  const [wanted, setWanted] = useState<Option>();
  return (
    <>
      <Select<string>
        {...select}
        onValue={(chosen) => setWanted(select.options.find(({ value }) => value === chosen))}
      />
      {wanted && (
        <ConfirmDialog
          {...question(wanted)}
          onConfirm={() => onConfirm(wanted.value)}
          onClose={() => setWanted(undefined)}
        />
      )}
    </>
  );
}

type ShownOnceDialogProps = {
  title: string;
  description: string;
  /** What the secret is, for the button that copies it. */
  name: string;
  secret: string;
  onClose: () => void;
  children?: ReactNode;
};

/** Hands over a secret that Berth cannot show again. */
export function ShownOnceDialog({ name, secret, children, ...dialog }: ShownOnceDialogProps): ReactNode {
  return (
    <Dialog {...dialog}>
      <div className="flex flex-col gap-3">
        <CopyBlock name={name} text={secret} />
        {children}
        <DialogActions>
          <Button variant="primary" onClick={dialog.onClose}>
            Done
          </Button>
        </DialogActions>
      </div>
    </Dialog>
  );
}
