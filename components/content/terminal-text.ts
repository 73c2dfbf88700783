// oxlint-disable-next-line no-control-regex -- these are what it removes
const ESCAPES = /\x1b(?:\[[0-?]*[ -/]*(?:[@-~]|$)|\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[()][\dA-Z]|[@-_=>])?/g;

/** Output as a terminal would leave it: no escape codes, and a progress bar in its last state only. */
export function terminalText(output: string): string {
  return output
    .replace(ESCAPES, '')
    .split('\n')
    .map((line) => line.split('\r').findLast(Boolean) ?? '')
    .join('\n')
    .trimEnd();
}
