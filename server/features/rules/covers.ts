import { fitsName, fitsSequence, hasWildcard } from '@/lib/text/wildcards';
import { EDIT_TOOLS, READ_TOOLS, type Rule } from '@/server/permissions/rules/rule';
import { examplesOf } from '@/server/permissions/rules/text-pattern';

/** Stands for whatever a wildcard may match, since only another wildcard matches it. */
const ANYTHING = '\0';

/** Whether `wide` fits every call that `narrow` fits. It errs towards no. */
export function covers(wide: Rule, narrow: Rule): boolean {
  const { reach } = wide;
  if (reach.kind === 'all') return coversTool(wide, narrow);
  const { specifier = '' } = narrow;
  if (reach.kind === 'path' && narrow.reach.kind === 'path') {
    const governs = reach.access === narrow.reach.access || (reach.access === 'read' && wide.list === 'deny');
    return governs && fitsSequence(reach.pattern, narrow.reach.pattern, '**', coversName);
  }
  if (reach.kind === 'host' && narrow.reach.kind === 'host') {
    const host = specifier.replace(/^domain:\s*/, '');
    const hosts = [host, host.replace(/^\*(?=\.|$)/, '*.*')];
    return hosts.every((example) => reach.fits(example.replaceAll('*', 'any-0-label')));
  }
  if (reach.kind !== 'text' || narrow.reach.kind !== 'text' || wide.tool !== narrow.tool) return false;
  return examplesOf(specifier, ANYTHING).every(reach.pattern.fits);
}

function coversTool(wide: Rule, { tool }: Rule): boolean {
  if (wide.tool === tool) return true;
  if (wide.tool === 'Read' && READ_TOOLS.includes(tool)) return true;
  const governsEdits = wide.tool === 'Edit' || (wide.tool === 'Read' && wide.list === 'deny');
  if (governsEdits && EDIT_TOOLS.includes(tool)) return true;
  const wholeServer = /^mcp__(?!.*__)/.test(tool);
  return wide.namesTool((wholeServer ? `${tool}__*` : tool).replaceAll('*', ANYTHING));
}

function coversName(wide: string, narrow: string): boolean {
  if (narrow === '**') return false;
  if (wide === narrow || !hasWildcard(narrow)) return fitsName(wide, narrow);
  return !/[?[]/.test(wide + narrow) && fitsName(wide, narrow.replaceAll('*', ANYTHING));
}
