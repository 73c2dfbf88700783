import { z } from 'zod';
import { asItLooks } from '@/lib/text/lookalikes';
import { fitsPath } from '@/lib/text/wildcards';
import { asInWorkspace } from '@/lib/text/worktrees';

/** The files that deny rules keep out of a search. The executor skips them, so that counts and pages do too. */
export const hiddenFiles = z.object({
  patterns: z.array(z.array(z.string())),
  link: z
    .object({ written: z.string(), resolved: z.string() })
    .optional()
    .describe('The searched folder, where it was named through a symlink'),
});
export type HiddenFiles = z.infer<typeof hiddenFiles>;

export function isHidden(path: string, { patterns, link }: HiddenFiles): boolean {
  const underLink = link && path.startsWith(`${link.resolved}/`);
  const names = underLink ? [path, link.written + path.slice(link.resolved.length)] : [path];
  return patterns.some((pattern) => names.some((name) => fitsPath(pattern, asInWorkspace(asItLooks(name)))));
}
