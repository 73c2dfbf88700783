import type { ReactNode } from 'react';
import { SelectField, TextField } from '@/components/ui/field';
import { FORGES, type ForgeKind, forgeKind } from '@/lib/protocol/forge';

export type Site = { kind: ForgeKind; url: string };

const HOSTED: Record<ForgeKind, string> = {
  github: 'https://github.com',
  gitlab: 'https://gitlab.com',
  gitea: '',
};
const KINDS = forgeKind.options.map((value) => ({ value, label: FORGES[value].name }));

export const FIRST_SITE: Site = { kind: 'github', url: HOSTED.github };

/** Such as `github.com`. */
export const shortUrl = ({ url }: Site): string => url.replace(/^https?:\/\//, '');

export function SiteFields({ value, onValue }: { value: Site; onValue: (site: Site) => void }): ReactNode {
  const isTyped = value.url !== HOSTED[value.kind];
  return (
    <div className="grid gap-3 sm:grid-cols-[2fr_3fr]">
      <SelectField
        label="Forge"
        options={KINDS}
        value={value.kind}
        onValue={(kind) => onValue({ kind, url: isTyped ? value.url : HOSTED[kind] })}
      />
      <TextField
        label="Address"
        required
        inputMode="url"
        placeholder="https://git.example.com"
        value={value.url}
        onValue={(url) => onValue({ ...value, url })}
      />
    </div>
  );
}
