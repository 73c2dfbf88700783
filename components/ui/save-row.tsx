import type { ReactNode } from 'react';
import { ErrorBanner } from './banner';
import { Button } from './button';

type Props = {
  action?: string;
  changed: boolean;
  save: { error: Error | null; isPending: boolean; isSuccess: boolean };
};

/** The end of a settings form: why it was refused, if it was, and its button. */
export function SaveRow({ action = 'Save', changed, save }: Props): ReactNode {
  return (
    <>
      <ErrorBanner error={save.error} />
      <div className="flex items-center gap-3">
        <Button type="submit" variant="primary" disabled={!changed} busy={save.isPending}>
          {action}
        </Button>
        <output className="text-muted">{save.isSuccess && !changed && 'Saved.'}</output>
      </div>
    </>
  );
}
