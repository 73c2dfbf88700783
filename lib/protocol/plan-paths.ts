// The globs that bound a plan, and why one is refused.
import { z } from 'zod';
import { WORKSPACE } from './sandbox';

export const MAX_PLAN_PATHS = 100;
const MAX_GLOB_CHARS = 300;
const ROOT = new RegExp(String.raw`^(${WORKSPACE}/|\./)(?=.)`);
/** Of one glob, once its braces are written out. */
const MAX_ALTERNATIVES = 16;
const GROUP = /\{([^{}]*,[^{}]*)\}/;

/** `{a,b}` gives both. It stops early once there are too many. */
export function alternativesOf(glob: string): string[] {
  let globs = [glob];
  while (globs.length <= MAX_ALTERNATIVES && globs.some((each) => GROUP.test(each))) {
    globs = globs.flatMap((each) => {
      const choices = GROUP.exec(each)?.[1]?.split(',');
      return choices?.map((choice) => each.replace(GROUP, () => choice)) ?? each;
    });
  }
  return globs;
}

/** Why this cannot be one of a plan's paths, as the end of a sentence about it. */
function faultInGlob(glob: string): string | undefined {
  if (/[\p{Cc}\p{Bidi_Control}]/u.test(glob)) return 'has a control character. Write ? in its place';
  if (glob.startsWith('!')) return 'excludes files. Name only what the plan may change';
  if (/\\[\p{L}\p{N}]/u.test(glob)) return 'has a backslash. Separate folders with /';
  if (/[@!?+*]\([^)]*\|/.test(glob)) return 'has a group in parentheses. Write alternatives as {a,b}';
  const globs = alternativesOf(glob);
  if (globs.length > MAX_ALTERNATIVES) return `has more than ${MAX_ALTERNATIVES} alternatives in braces`;
  for (const each of globs) {
    const names = each.split('/').filter(Boolean);
    if (/^(\/|~\/|[a-z]:\/)/i.test(each))
      return "is absolute. Write it from the repository's root, like src/**";
    if (names.length === 0) return 'is empty. The whole repository is **';
    if (names.includes('..') || names.includes('.'))
      return "has . or .. in it. Write it from the repository's root, where ** is everything";
    if (/(?<!\\)\{[^}]*$/.test(each)) return 'has a { that is not closed';
    if (names.some((name) => name !== '**' && name.includes('**')))
      return 'has ** inside a name. Any depth is written like src/**/*.ts';
  }
  return undefined;
}

const glob = z
  .string()
  .overwrite((text) => text.trim().replace(ROOT, ''))
  .superRefine((text, context) => {
    const fault = text.length > MAX_GLOB_CHARS ? `is over ${MAX_GLOB_CHARS} characters` : faultInGlob(text);
    if (fault) context.addIssue(`The path ${JSON.stringify(text.slice(0, 100))} ${fault}`);
  });

export const planPaths = z
  .array(glob)
  .overwrite((globs) => [...new Set(globs)])
  .refine((globs) => globs.length > 0, 'Name at least one path. A plan without `paths` covers everything')
  .refine(
    (globs) => globs.length <= MAX_PLAN_PATHS,
    `A plan can have at most ${MAX_PLAN_PATHS} paths. Name folders in place of their files`,
  );
