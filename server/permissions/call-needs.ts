import { posix } from 'node:path';
import type { JudgedCall, Touches } from '@/lib/protocol/permissions';
import { touchesOf } from './call-touches';
import type { FileNeed, Need } from './need';
import { expanded } from './path-forms';
import { canonicalHost } from './rules/host-pattern';
import { shellNeeds } from './shell/shell-needs';

/** The tool that rules name to govern every call which touches such a thing. */
export function familyOf(touches: Touches): 'Read' | 'Edit' | 'Bash' | 'WebFetch' | undefined {
  if ('reads' in touches) return 'Read';
  if ('writes' in touches) return 'Edit';
  if ('command' in touches) return 'Bash';
  return 'url' in touches ? 'WebFetch' : undefined;
}

export function needsOf(call: JudgedCall): Need[] {
  return call.links ? withLinks(needsAsWritten(call), call.links) : needsAsWritten(call);
}

export const isFileNeed = (need: Need): need is FileNeed => need.kind === 'read' || need.kind === 'edit';

function withLinks(needs: Need[], links: Record<string, string>): Need[] {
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
  const touches = touchesOf(call);
  const file = (kind: FileNeed['kind'], given: string): Need[] => {
    const path = posix.resolve(cwd, expanded(given));
    return [{ kind, text: path, paths: [path], certainty: 'exact', direct: true }];
  };
  if ('reads' in touches) return file('read', touches.reads ?? '.');
  if ('writes' in touches) return file('edit', touches.writes);
  if ('command' in touches) return shellNeeds(touches.command, cwd);
  if ('url' in touches) {
    const { url } = touches;
    const host = canonicalHost(URL.parse(url.includes('://') ? url : `https://${url}`)?.hostname ?? '');
    return [{ kind: 'host', text: host, host }];
  }
  if ('remote' in touches) {
    return [
      { kind: 'tool', text: tool, reaches: 'internet' },
      { kind: 'host', text: touches.remote, host: canonicalHost(touches.remote), implied: true },
    ];
  }
  return [{ kind: 'tool', text: tool, reaches: touches.reaches, argument: touches.argument }];
}
