import { CaseSensitive, Regex, WholeWord } from 'lucide-react';
import type { KeyboardEvent, ReactNode, Ref } from 'react';
import { keysOf } from '@/components/platform/keys';
import { IconButton } from '@/components/ui/button';
import { isComposing } from '@/components/ui/composing';
import { Input } from '@/components/ui/field';
import type { TextSearch } from '@/lib/protocol/text-search';

const SWITCHES = [
  { name: 'matchCase', label: 'Match case', icon: CaseSensitive, keys: 'Alt+C' },
  { name: 'wholeWord', label: 'Whole word', icon: WholeWord, keys: 'Alt+W' },
  { name: 'regex', label: 'Regular expression', icon: Regex, keys: 'Alt+R' },
] as const;

const GLOBS = [
  { name: 'include', label: 'Files to include', placeholder: 'Include: src, *.ts' },
  { name: 'exclude', label: 'Files to exclude', placeholder: 'Exclude: *.test.ts' },
] as const;

type Props = {
  ref: Ref<HTMLInputElement>;
  search: TextSearch;
  onChange: (search: TextSearch) => void;
  onEnter: () => void;
  onDown: () => void;
};

export function SearchFields({ ref, search, onChange, onEnter, onDown }: Props): ReactNode {
  const flip = (name: (typeof SWITCHES)[number]['name']): void =>
    onChange({ ...search, [name]: !search[name] });
  const onKeyDown = (event: KeyboardEvent): void => {
    if (isComposing(event.nativeEvent)) return;
    const pressed = SWITCHES.find(({ keys }) => keys === keysOf(event));
    if (pressed) flip(pressed.name);
    else if (event.key === 'Enter') onEnter();
    else if (event.key === 'ArrowDown') onDown();
    else return;
    event.preventDefault();
  };
  return (
    <div className="flex shrink-0 flex-col gap-1.5 p-2">
      <div className="relative">
        <Input
          ref={ref}
          aria-label="Search the files"
          placeholder="Search"
          maxLength={1000}
          className="pr-20"
          value={search.query}
          onValue={(query) => onChange({ ...search, query })}
          onKeyDown={onKeyDown}
        />
        <div className="absolute top-1 right-1 flex">
          {SWITCHES.map(({ name, label, icon, keys }) => (
            <IconButton
              key={name}
              size="sm"
              label={label}
              icon={icon}
              aria-keyshortcuts={keys}
              aria-pressed={search[name]}
              className="aria-pressed:bg-accent-soft aria-pressed:text-accent"
              onClick={() => flip(name)}
            />
          ))}
        </div>
      </div>
      {GLOBS.map(({ name, label, placeholder }) => (
        <Input
          key={name}
          aria-label={label}
          placeholder={placeholder}
          maxLength={1000}
          className="h-7! text-xs"
          value={search[name]}
          onValue={(globs) => onChange({ ...search, [name]: globs })}
          onKeyDown={onKeyDown}
        />
      ))}
    </div>
  );
}
