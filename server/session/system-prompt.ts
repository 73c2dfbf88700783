import { WORKSPACE } from '@/lib/protocol/sandbox';
import { requireRoom } from '@/server/agent/configure';
import { today } from '@/server/agent/reminders';
import type { Model, ModelRequest } from '@/server/model/model';
import { prompt } from '@/server/platform/prompts';
import { BASIC_TOOLS } from './basics';
import { type Fit, fitTools } from './window';

const MAX_NAMES = { full: 100, short: 30 };

/** It comes from the mirror, so the first request need not wait for the sandbox. */
export interface Environment {
  backend: string;
  branch: string;
  ref: string;
  /** Of the top-level files. */
  names: string[];
  commits: string[];
}

/** The first section of every agent's prompt. */
export function systemPrompt({ backend, branch, ref, names, commits }: Environment, fit: Fit): string {
  const common = { date: today(), root: WORKSPACE };
  if (fit.small) {
    // A weak model calls whatever is named, so a line goes with the tool that it names.
    const applies = (line: string): boolean => /^- Use (\w+) /.exec(line)?.slice(1).every(fit.has) ?? true;
    return prompt('system-short', { ...common, files: listed(names, MAX_NAMES.short, ', ') })
      .split('\n')
      .filter(applies)
      .join('\n');
  }
  return prompt('system', {
    ...common,
    platform: `Linux, in a ${backend} sandbox, with bash`,
    branch,
    ref,
    files: listed(names, MAX_NAMES.full, '\n'),
    commits: commits.join('\n') || '(none)',
  }).trimEnd();
}

function listed(names: string[], max: number, separator: string): string {
  const more = names.length > max ? [`(and ${names.length - max} more)`] : [];
  return [...names.slice(0, max), ...more].join(separator) || '(none)';
}

const REPOSITORY = {
  backend: 'docker',
  branch: 'berth/test',
  ref: 'main',
  names: ['README.md'],
  commits: [],
};

/**
 * The prompt and tools of a new session's main agent with this model, for trying it without a session.
 * Tools that only a session can make, such as Agent and WebFetch, are missing.
 */
export function sampleRequest(model: Model): Pick<ModelRequest, 'system' | 'tools'> {
  const fit = fitTools(BASIC_TOOLS, model.contextTokens);
  const opening = { system: systemPrompt(REPOSITORY, fit), tools: fit.tools };
  requireRoom(model, opening);
  return opening;
}
