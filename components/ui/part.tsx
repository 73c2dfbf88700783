import type { ReactNode } from 'react';

/** Looks like a `Field`, for a control that names itself. */
export function Part({
  label,
  hint,
  children,
}: {
  label?: string;
  hint?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <div className="flex flex-col gap-1">
      {label && (
        <p aria-hidden className="font-medium">
          {label}
        </p>
      )}
      {children}
      {hint && <p className="text-xs text-muted wrap-anywhere">{hint}</p>}
    </div>
  );
}
