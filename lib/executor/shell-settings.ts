// What a project's commands get beyond the executor's own variables. Berth's own commands get none of it.
import { HOME } from './operation';

/** The variables that switch `SHELL_SETTINGS` on. */
export const READS_PROFILE = { BERTH_READS_PROFILE: '1' };
/** Java has one variable for all its options, so these are joined with what the project and the image put there. */
export const JAVA_OPTIONS = 'BERTH_JAVA_OPTIONS';

/** `corepack enable` writes beside the corepack that it finds on PATH, so a link to it lies in the home folder. */
export const COREPACK_FOLDER = `${HOME}/.local/share/corepack`;

/** Installers such as rustup, pyenv and nvm add to PATH in one of these. */
const PROFILES = ['.profile', '.bash_profile', '.bashrc'].map((name) => `${HOME}/${name}`);

/**
 * One line of bash. The profiles run in a subshell of which only the variables are kept, so one that prints, changes
 * options or exits does no harm. They run for each command, since what they find changes while they stay the same.
 */
export const SHELL_SETTINGS = [
  `if [[ $BERTH_READS_PROFILE && (${PROFILES.map((path) => `-f ${path}`).join(' || ')}) ]]`,
  `then eval "$({ ${PROFILES.map((path) => `. ${path} || :`).join('; ')}; } &>/dev/null </dev/null 3>&-; export -p)" 2>/dev/null`,
  'fi',
  `if [[ $${JAVA_OPTIONS} ]]; then export JAVA_TOOL_OPTIONS="\${JAVA_TOOL_OPTIONS:+$JAVA_TOOL_OPTIONS }$${JAVA_OPTIONS}"; fi`,
  `unset BERTH_READS_PROFILE ${JAVA_OPTIONS}`,
].join('; ');
