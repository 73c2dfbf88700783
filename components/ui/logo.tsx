import type { ReactNode } from 'react';

/** A hull in its slip. */
export function Logo({ size }: { size: number }): ReactNode {
  return (
    <svg aria-hidden viewBox="0 0 32 32" width={size} height={size} className="shrink-0">
      <rect width="32" height="32" rx="8" className="fill-accent" />
      <path
        d="M8 11v8a5 5 0 0 0 5 5h6a5 5 0 0 0 5-5v-8"
        strokeWidth="2.5"
        strokeLinecap="round"
        className="fill-none stroke-on-accent"
      />
      <rect x="12.5" y="7" width="7" height="12.5" rx="2" className="fill-on-accent" />
    </svg>
  );
}
