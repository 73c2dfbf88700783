import { useMutation } from '@tanstack/react-query';
import { type ComponentProps, type ReactNode, useEffect, useRef } from 'react';
import { type FieldValues, type Path, type PathValue, useForm } from 'react-hook-form';
import { Dialog } from './dialog';
import { FormActions } from './form-actions';
import { SaveRow } from './save-row';

type Props = { onSubmit: () => void; focusFirst?: boolean; children: ReactNode };

/** A column of fields. */
export function Form({ onSubmit, focusFirst, children }: Props): ReactNode {
  const form = useRef<HTMLFormElement>(null);
  useEffect(() => {
    if (focusFirst) form.current?.querySelector<HTMLElement>('input:not([aria-hidden]), select')?.focus();
  }, [focusFirst]);
  return (
    <form
      ref={form}
      className="flex flex-col gap-3"
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit();
      }}
    >
      {children}
    </form>
  );
}

type Bound<Value> = { value: Value; onValue: (value: Value) => void };

type FormFields<Values extends FieldValues> = {
  values: Values;
  changed: boolean;
  /** The props that tie a control to a field. */
  bind: <Name extends Path<Values>>(name: Name) => Bound<PathValue<Values, Name>>;
  /** Call it with the values that were saved. What was changed while they were on their way stays. */
  settle: (saved: Values) => void;
};

// oxlint-disable react/incompatible-library -- Only the React Compiler, which is not used, would cache `watch`.
/** A form's values. Those that the person has not changed follow `stored`. */
export function useFields<Values extends FieldValues>(stored: Values): FormFields<Values> {
  const form = useForm({ values: stored, resetOptions: { keepDirtyValues: true } });
  return {
    values: form.watch(),
    changed: form.formState.isDirty,
    bind: (name) => ({
      value: form.watch(name),
      onValue: (value) => form.setValue(name, value, { shouldDirty: true }),
    }),
    settle(saved) {
      const [now, next] = [form.getValues(), { ...stored }];
      for (const name in now)
        if (JSON.stringify(now[name]) !== JSON.stringify(saved[name])) next[name] = now[name];
      form.reset(next, { keepDefaultValues: true, keepDirtyValues: false });
    },
  };
}

type DialogProps<Result> = ComponentProps<typeof Dialog> & {
  action: string;
  focusFirst?: boolean;
  onSubmit: () => Promise<Result>;
  /** In place of closing. */
  onDone?: (result: Result) => void;
};

/** Closes once its form is taken, and stays open with the reason if that is refused. */
export function FormDialog<Result>({
  action,
  focusFirst,
  onSubmit,
  onDone,
  children,
  ...dialog
}: DialogProps<Result>): ReactNode {
  // An answer can hold a secret, which must not stay in the cache.
  const submit = useMutation({ mutationFn: onSubmit, onSuccess: onDone ?? dialog.onClose, gcTime: 0 });
  return (
    <Dialog {...dialog}>
      <Form focusFirst={focusFirst} onSubmit={submit.mutate}>
        {children}
        <FormActions action={action} submission={submit} onCancel={dialog.onClose} />
      </Form>
    </Dialog>
  );
}

type SettingsProps<Values extends FieldValues> = {
  fields: FormFields<Values>;
  action?: string;
  readOnly?: boolean;
  /** Settles once the stored values have been fetched again. */
  onSave: (values: Values) => Promise<unknown>;
  className?: string;
  children: ReactNode;
};

/** The form of a section of settings. */
export function SettingsForm<Values extends FieldValues>(props: SettingsProps<Values>): ReactNode {
  const { fields, action, readOnly, onSave, className = 'p-4', children } = props;
  const save = useMutation({ mutationFn: onSave, onSuccess: (_answer, sent) => fields.settle(sent) });
  return (
    <div className={className}>
      <Form onSubmit={() => save.mutate({ ...fields.values })}>
        {children}
        {!readOnly && <SaveRow action={action} changed={fields.changed} save={save} />}
      </Form>
    </div>
  );
}
