import { type ReactNode, useState } from 'react';
import { ConfirmDialog } from './dialog';
import { Select } from './field';

type Props<Option extends { value: string; label: string }> = {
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
}: Props<Option>): ReactNode {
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
