import { readFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { packageFile } from './package-files';

const templates = new Map<string, string>();

/** `NAME` is the core's `server/prompts/NAME.md`, and `FEATURE/NAME` is in that feature's `prompts`. */
function fileOf(name: string): string {
  const home = name.includes('/') ? ['features', dirname(name)] : [];
  return packageFile('server', ...home, 'prompts', `${basename(name)}.md`);
}

/** Reads a prompt and fills its `{{slots}}` in one pass, so values stay literal. */
export function prompt(name: string, values: Record<string, string | number> = {}): string {
  let template = templates.get(name);
  if (template === undefined) {
    template = readFileSync(fileOf(name), 'utf8').replaceAll('\r\n', '\n').trim();
    templates.set(name, template);
  }
  return template.replace(/\{\{(\w+)\}\}/g, (_slot, key: string) => {
    const value = values[key];
    if (value === undefined) throw new Error(`The prompt "${name}" needs a value for "${key}".`);
    return String(value);
  });
}
