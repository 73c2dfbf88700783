import { findProgram, run, say } from '../processes.mjs';

/**
 * For programs that Debian lacks, or has too old.
 * @param {string} prefix They land in its `bin`.
 * @param {string[]} packages
 */
export async function installFromCondaForge(prefix, packages) {
  const conda = findProgram('micromamba', 'mamba', 'conda');
  if (!conda) throw new Error(`Install micromamba, to get these from conda-forge: ${packages.join(', ')}.`);
  say(`Installing ${packages.join(', ')} from conda-forge into ${prefix}.`);
  const channel = ['--override-channels', '-c', 'conda-forge'];
  await run(conda, ['create', '-q', '-y', '-p', prefix, ...channel, ...packages]);
}
