import { MODE_NAMES } from '@/lib/protocol/modes';
import { type Mode, mode as modeId, type SessionPolicy } from '@/lib/protocol/permissions';

/** How each mode is named and explained, wherever one is chosen or shown. */
export const MODES: Record<Mode, { label: string; meaning: string }> = {
  sandbox: {
    label: MODE_NAMES.sandbox,
    meaning: 'Everything inside the sandbox runs. Reaching a new host asks.',
  },
  default: { label: MODE_NAMES.default, meaning: 'Reading runs. Edits and other commands ask.' },
  acceptEdits: { label: MODE_NAMES.acceptEdits, meaning: 'Reading and edits run. Other commands ask.' },
  plan: { label: MODE_NAMES.plan, meaning: 'The workspace is read-only while the agent writes a plan.' },
  dontAsk: { label: MODE_NAMES.dontAsk, meaning: 'Reading and what rules allow run. The rest is refused.' },
  bypassPermissions: {
    label: MODE_NAMES.bypassPermissions,
    meaning: 'Only publishing asks. Deny rules hold.',
  },
};

/** Such as "Sandbox · offline". */
export function stanceLabel({ mode, readOnly, offline }: SessionPolicy): string {
  const scopes = [readOnly && mode !== 'plan' && 'read-only', offline && 'offline'];
  return [MODES[mode].label, ...scopes.filter(Boolean)].join(' · ');
}

/** For stored text that was written for the model or the API. The other modes' ids are plain words already. */
export function withModeNames(text: string): string {
  return text.replaceAll(
    /\b(acceptEdits|dontAsk|bypassPermissions)\b/g,
    (id) => MODE_NAMES[modeId.parse(id)],
  );
}
