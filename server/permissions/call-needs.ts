import { posix } from 'node:path';
import type { JudgedCall } from '@/lib/protocol/permissions';
import type { FileNeed, Need } from './need';
import { expanded, PATH_FIELDS } from './path-forms';
import { canonicalHost } from './rules/host-pattern';
import { EDIT_TOOLS, READ_TOOLS } from './rules/rule';
import { shellNeeds } from './shell/shell-needs';

/** One of the call's top-level inputs, as text. */
export function inputField({ input }: Pick<JudgedCall, 'input'>, name: string): string | undefined {
  const value: unknown = Object.getOwnPropertyDescriptor(input ?? {}, name)?.value;
  return typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean'
    ? String(value)
    : undefined;
}

export function needsOf(call: JudgedCall): Need[] {
  return call.links ? withLinks(needsAsWritten(call), call.links) : needsAsWritten(call);
}

export const isFileNeed = (need: Need): need is FileNeed => need.kind === 'read' || need.kind === 'edit';

export function withLinks(needs: Need[], links: Record<string, string>): Need[] {
  return needs.map((need) =>
    isFileNeed(need)
      ? {
          ...need,
          paths: need.paths.flatMap((path) =>
            Object.hasOwn(links, path) ? [path, String(links[path])] : [path],
          ),
        }
      : need,
  );
}

function needsAsWritten(call: JudgedCall): Need[] {
  const { tool, cwd } = call;
  const field = (name: string): string | undefined => inputField(call, name);
  if (tool === 'Bash') return shellNeeds(field('command') ?? '', cwd);

  if (READ_TOOLS.includes(tool) || EDIT_TOOLS.includes(tool)) {
    const given = expanded(PATH_FIELDS.map(field).find((value) => value !== undefined) ?? '.');
    const [folder = ''] = (tool === 'Glob' && /^[^*?[{(\\]*\//.exec(expanded(field('pattern') ?? ''))) || [];
    const path = posix.resolve(cwd, given, folder);
    return [
      { kind: READ_TOOLS.includes(tool) ? 'read' : 'edit', text: path, paths: [path], certainty: 'exact' },
    ];
  }
  if (tool === 'WebFetch') {
    const url = field('url') ?? '';
    const host = canonicalHost(URL.parse(url.includes('://') ? url : `https://${url}`)?.hostname ?? '');
    return [{ kind: 'host', text: host, host }];
  }
  if (tool === 'Agent')
    return [{ kind: 'tool', text: tool, argument: field('subagent_type') ?? 'general-purpose' }];
  if (tool === 'Skill') {
    return [
      { kind: 'tool', text: tool, argument: [field('skill'), field('args')].filter(Boolean).join(' ') },
    ];
  }
  if (call.remote === undefined) return [{ kind: 'tool', text: tool }];
  return [
    { kind: 'tool', text: tool, remote: true },
    { kind: 'host', text: call.remote, host: canonicalHost(call.remote), implied: true },
  ];
}
