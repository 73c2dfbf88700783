// Which optional programs sandboxes have. A back end finds out when it is prepared, so no request waits to ask.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CHROMIUM_PATHS } from '@/lib/executor/browser';
import { logger } from '@/server/platform/logger';

export const PROGRAMS = ['jupyter', 'typescript-server', 'python-server', 'chromium'] as const;
export type Program = (typeof PROGRAMS)[number];

const TESTS: Record<Program, string> = {
  jupyter: `python3 -c 'from importlib.util import find_spec as has; assert has("ipykernel") and has("jupyter_client")'`,
  // Earlier versions of tsc are no language server.
  'typescript-server': `tsc --version | grep -E 'Version ([7-9]|[1-9][0-9])\\.'`,
  'python-server': 'command -v pyright-langserver',
  chromium: CHROMIUM_PATHS.map((path) => `test -x ${path}`).join(' || '),
};

/** A shell script that prints the name of each program that it finds. */
export const PROBE = PROGRAMS.map(
  (name) => `if (${TESTS[name]}) >/dev/null 2>&1; then echo ${name}; fi`,
).join('\n');

export function programsIn(output: string): Program[] {
  const words = output.split(/\s+/);
  return PROGRAMS.filter((name) => words.includes(name));
}

/**
 * Until the probe has run, the last server's finding stands in. Turns resume before that, and a tool that went and
 * came back would reset their histories twice.
 */
export function rememberedPrograms(dataDir: string): {
  last: readonly Program[];
  keep(found: readonly Program[]): void;
} {
  const file = join(dataDir, 'sandbox-programs.txt');
  let last: readonly Program[] = [];
  try {
    last = programsIn(readFileSync(file, 'utf8'));
  } catch {
    // This is the first start.
  }
  return {
    last,
    keep(found) {
      try {
        if (found.join() !== last.join()) writeFileSync(file, found.join('\n'));
        last = found;
      } catch (error) {
        logger.warn({ err: error }, 'Could not note which programs sandboxes have');
      }
    },
  };
}
