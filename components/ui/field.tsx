import { clsx } from 'clsx';
import { ChevronDown } from 'lucide-react';
import { type ComponentProps, createContext, type ReactNode, use, useId } from 'react';

const FieldIds = createContext<{ id?: string; 'aria-describedby'?: string }>({});

const control =
  'h-8 w-full min-w-0 rounded-md border border-line-strong bg-canvas px-2.5 -outline-offset-1 disabled:opacity-60';

type FieldProps = { label: string; hint?: ReactNode; children: ReactNode };

/** Labels and describes the `Input` or `Select` inside it. */
export function Field({ label, hint, children }: FieldProps): ReactNode {
  const id = useId();
  const hintId = hint ? `${id}-hint` : undefined;
  return (
    <div className="flex min-w-0 flex-col gap-1">
      <label htmlFor={id} className="font-medium">
        {label}
      </label>
      <FieldIds value={{ id, 'aria-describedby': hintId }}>{children}</FieldIds>
      {hint && (
        <p id={hintId} className="text-xs text-muted">
          {hint}
        </p>
      )}
    </div>
  );
}

type InputProps = ComponentProps<'input'> & { onValue?: (value: string) => void };

export function Input({ className, onValue, ...rest }: InputProps): ReactNode {
  return (
    <input
      spellCheck={false}
      autoCapitalize="none"
      className={clsx(control, className)}
      onChange={(event) => onValue?.(event.target.value)}
      {...use(FieldIds)}
      {...rest}
    />
  );
}

type SelectProps<Value> = {
  value: Value;
  options: readonly { value: Value; label: string }[];
  onValue: (value: Value) => void;
  disabled?: boolean;
  /** The option whose value is empty then asks for a choice. */
  required?: boolean;
};

export function Select<Value extends string>({ options, onValue, ...rest }: SelectProps<Value>): ReactNode {
  return (
    <div className="relative">
      <select
        className={clsx(control, 'appearance-none truncate pr-8')}
        onChange={(event) => {
          const chosen = options[event.target.selectedIndex];
          if (chosen) onValue(chosen.value);
        }}
        {...use(FieldIds)}
        {...rest}
      >
        {options.map((option) => (
          <option key={option.value} value={option.value}>
            {option.label}
          </option>
        ))}
      </select>
      <ChevronDown
        aria-hidden
        size={14}
        className="pointer-events-none absolute top-2.25 right-2.5 text-muted"
      />
    </div>
  );
}

type Labelled = Omit<FieldProps, 'children'>;

export function TextField({ label, hint, ...input }: Labelled & InputProps): ReactNode {
  return (
    <Field label={label} hint={hint}>
      <Input {...input} />
    </Field>
  );
}

export function SelectField<Value extends string>({
  label,
  hint,
  ...select
}: Labelled & SelectProps<Value>): ReactNode {
  return (
    <Field label={label} hint={hint}>
      <Select {...select} />
    </Field>
  );
}
