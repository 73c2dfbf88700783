import { say, throwIfInterrupted } from '../processes.mjs';

/**
 * Those that the command line names, or all.
 * @template Suite
 * @param {Record<string, Suite>} suites
 */
export function namedSuites(suites) {
  const named = process.argv.slice(2);
  if (named.some((name) => !Object.hasOwn(suites, name)))
    throw new Error(`Name no suite, or some of these: ${Object.keys(suites).join(', ')}.`);
  return Object.entries(suites).filter(([name]) => named.length === 0 || named.includes(name));
}

/**
 * A failing suite does not stop the later ones. Gives the exit status.
 * @template Suite
 * @param {[string, Suite][]} chosen
 * @param {(suite: Suite) => Promise<unknown>} attempt Fails by throwing, or by giving `false`.
 */
export async function runSuites(chosen, attempt) {
  const failed = [];
  for (const [name, suite] of chosen) {
    say(`Running ${name}.`);
    const outcome = await attempt(suite).catch((/** @type {Error} */ error) => {
      throwIfInterrupted();
      say(error.message);
      return false;
    });
    if (outcome === false) failed.push(name);
  }
  say(failed.length > 0 ? `Failed: ${failed.join(', ')}.` : 'All passed.');
  return failed.length > 0 ? 1 : 0;
}
