import { MAIN_AGENT } from '@/lib/protocol/events';
import { Gate } from '@/server/permissions/gate';
import type { RuleBook } from '@/server/permissions/rule-book';
import type { Session } from './session';

/** Judges the connections of what no agent runs, such as a terminal or the set-up command. */
export function sessionGate(ruleBook: RuleBook, session: Session): Gate {
  return new Gate({
    agentId: MAIN_AGENT,
    log: session.log,
    waits: session.waits,
    policy: () => session.policy,
    rules: () => ruleBook.rulesFor(session.row),
    onRulesChange: (listener) => ruleBook.onChange(listener),
  });
}
