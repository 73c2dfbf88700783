// A command line for a call that names the folder to run in.

const IN_FOLDER = /^\(cd '[^']*(?:'\\''[^']*)*' && \{\n(.*)\n\}\)$/s;

export function inFolder(command: string, folder: string): string {
  return `(cd '${folder.replace(/^-/, './-').replaceAll("'", "'\\''")}' && {\n${command}\n})`;
}

/** The command as it was before `inFolder`. Any other line stays. */
export function withoutFolder(line: string): string {
  return IN_FOLDER.exec(line)?.[1] ?? line;
}
