import { clsx } from 'clsx';
import type { LucideIcon } from 'lucide-react';
import type { ComponentProps, MouseEvent, ReactNode } from 'react';
import { Spinner } from './spinner';
import { Tooltip } from './tooltip';

const variants = {
  primary: 'bg-accent text-on-accent enabled:hover:opacity-90',
  secondary: 'border border-line-strong bg-raised text-ink enabled:hover:bg-hover',
  ghost: 'text-muted enabled:hover:bg-hover enabled:hover:text-ink',
  danger: 'bg-danger text-on-accent enabled:hover:opacity-90',
};
const base =
  'inline-flex shrink-0 items-center justify-center rounded-md transition-colors disabled:opacity-50';

type Props = ComponentProps<'button'> & { variant?: keyof typeof variants; size?: 'sm' | 'md' };

/** A double click counts once, also when the first click has put another button under the pointer. */
export function ignoreRepeat(event: MouseEvent): void {
  if (event.detail <= 1) return;
  event.preventDefault();
  event.stopPropagation();
}

export function Button({
  variant = 'secondary',
  size = 'md',
  icon: Icon,
  busy = false,
  disabled,
  className,
  children,
  ...rest
}: Props & { icon?: LucideIcon; busy?: boolean }): ReactNode {
  return (
    <button
      type="button"
      disabled={disabled || busy}
      onClickCapture={ignoreRepeat}
      className={clsx(
        base,
        variants[variant],
        'gap-1.5 font-medium whitespace-nowrap',
        size === 'sm' ? 'h-6 px-2 text-xs' : 'h-8 px-3 text-sm',
        className,
      )}
      {...rest}
    >
      {busy ? <Spinner /> : Icon && <Icon aria-hidden size={14} />}
      {children}
    </button>
  );
}

/** `label` is both the accessible name and the tooltip. One that `repeats`, as Next does, counts every click. */
export function IconButton({
  label,
  shortcut,
  icon: Icon,
  repeats = false,
  variant = 'ghost',
  size = 'md',
  className,
  ...rest
}: Omit<Props, 'children'> & {
  label: string;
  shortcut?: string;
  icon: LucideIcon;
  repeats?: boolean;
}): ReactNode {
  const tip = (
    <>
      {label}
      {shortcut && <span className="ml-2 text-muted">{shortcut}</span>}
    </>
  );
  return (
    <Tooltip content={tip}>
      <button
        type="button"
        aria-label={label}
        onClickCapture={repeats ? undefined : ignoreRepeat}
        className={clsx(base, variants[variant], size === 'sm' ? 'size-6' : 'size-8', className)}
        {...rest}
      >
        <Icon aria-hidden size={size === 'sm' ? 14 : 16} />
      </button>
    </Tooltip>
  );
}
