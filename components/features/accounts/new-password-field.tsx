import type { ReactNode } from 'react';
import { TextField } from '@/components/ui/field';
import { password } from '@/lib/protocol/accounts';

type Props = { label: string; value: string; onValue: (value: string) => void };

export function NewPasswordField({ label, ...input }: Props): ReactNode {
  return (
    <TextField
      label={label}
      hint={`At least ${password.minLength} characters.`}
      type="password"
      autoComplete="new-password"
      required
      {...input}
    />
  );
}
