import type { Mode, SessionPolicy } from '@/lib/protocol/permissions';
import type { Reminder } from '@/server/agent/agent';
import { stillTold, systemReminder } from '@/server/agent/reminders';
import { prompt } from '@/server/platform/prompts';

const KIND = 'stance';

/** What the system prompt describes. */
const USUAL: SessionPolicy = { mode: 'sandbox', readOnly: false, offline: false };

const MODES: Record<Mode, string> = {
  sandbox:
    'The mode is now `sandbox`: you may edit files and run commands. Reaching a new host waits for approval.',
  default:
    'The mode is now `default`: reading runs at once, while edits and other commands may wait for approval. Make the calls as usual; Berth does the asking.',
  acceptEdits:
    'The mode is now `acceptEdits`: reading and editing run at once, while other commands may wait for approval. Make the calls as usual; Berth does the asking.',
  plan: prompt('plan-mode'),
  dontAsk:
    'The mode is now `dontAsk`: this session runs unattended. Whatever no rule allows, apart from reading, is refused, and nobody can answer questions. Do what you can, and report what you could not.',
  bypassPermissions:
    'The mode is now `bypassPermissions`: nothing waits for approval, so take the care yourself that a person would.',
};
const READ_ONLY =
  'The workspace is read-only for you, as is your home folder. Commands still run, without network, and with /tmp as scratch space.';
const OFFLINE = 'The network is switched off: no host can be reached or asked for.';

function describe({ mode, readOnly, offline }: SessionPolicy): string {
  const parts = [MODES[mode], readOnly && mode !== 'plan' && READ_ONLY, offline && OFFLINE];
  return parts.filter(Boolean).join('\n\n');
}

/** Tells the agent of the mode and scope whenever they differ from what it last heard. */
export function policyReminder(policy: () => SessionPolicy): Reminder {
  return (state) => {
    const told = (stillTold(state, KIND) ?? systemReminder(KIND, describe(USUAL))).text;
    const text = describe(policy());
    return systemReminder(KIND, text).text === told ? undefined : { kind: KIND, text };
  };
}
