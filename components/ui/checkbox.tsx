import { type ReactNode, useId } from 'react';

type Props = {
  label: string;
  hint?: string;
  checked: boolean;
  disabled?: boolean;
  onValue: (checked: boolean) => void;
};

export function Checkbox({ label, hint, onValue, ...rest }: Props): ReactNode {
  const id = useId();
  return (
    <div className="flex items-start gap-2">
      <input
        id={id}
        type="checkbox"
        aria-describedby={hint && `${id}-hint`}
        className="mt-0.75 size-3.5 shrink-0 accent-accent"
        onChange={(event) => onValue(event.target.checked)}
        {...rest}
      />
      <div className="min-w-0">
        <label htmlFor={id} className="font-medium">
          {label}
        </label>
        {hint && (
          <p id={`${id}-hint`} className="text-xs text-muted">
            {hint}
          </p>
        )}
      </div>
    </div>
  );
}

/** A list of ticked items, after one box has changed. */
export function withTick<Item>(ticked: readonly Item[], item: Item, checked: boolean): Item[] {
  return checked ? [...ticked, item] : ticked.filter((other) => other !== item);
}
