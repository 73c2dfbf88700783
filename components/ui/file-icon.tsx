import { Braces, File, FileCode2, FileImage, FileText, type LucideIcon, SquareTerminal } from 'lucide-react';
import type { ReactNode } from 'react';

const icons: [RegExp, LucideIcon][] = [
  [/\.([cm]?[jt]sx?|py|rb|go|rs|java|kt|swift|php|c|h|cc|cpp|hpp|cs|html|s?css|vue|svelte|sql)$/i, FileCode2],
  [/\.(jsonc?|ya?ml|toml|ini|lock|xml|ipynb)$/i, Braces],
  [/\.(mdx?|txt|rst)$/i, FileText],
  [/\.(png|jpe?g|gif|webp|svg|ico)$/i, FileImage],
  [/\.(sh|bash|zsh)$/i, SquareTerminal],
];

export function FileIcon({ name }: { name: string }): ReactNode {
  const Icon = icons.find(([pattern]) => pattern.test(name))?.[1] ?? File;
  return <Icon aria-hidden size={14} className="shrink-0 text-muted" />;
}
