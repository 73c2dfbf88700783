import type { ApprovalRequest, AskingPart } from '@/lib/protocol/approvals';
import type { Decision, JudgedCall, Mode, RuleList, SessionPolicy } from '@/lib/protocol/permissions';
import { cutMiddle } from '@/lib/text/cut';
import type { SessionLog } from '@/server/log/session-log';
import type { Answered, Asking, Waits } from '@/server/log/waits';
import { Refusal } from '@/server/platform/refusal';
import { judge, type JudgedNeed } from './judge';
import { type Opinion, weigh, wholeCall } from './opinion';
import type { Rules } from './rules/compile';
import type { Rule } from './rules/rule';
import { suggestedRules, type Verdict, verdictOf } from './verdict';

/** What one agent's calls are judged by. Each is read anew, since people change them during a turn. */
export interface GateOptions {
  agentId: string;
  log: SessionLog;
  waits: Waits;
  policy(): SessionPolicy;
  rules(): Promise<Rules>;
  onRulesChange(listener: () => void): () => void;
  /** With it, what would ask a person is refused, for this reason. */
  whyNotAsk?: string;
}

export interface PermissionRequest {
  /** Asked again after each wait, since a symlink may have changed meanwhile. */
  call(rules: Rules): Promise<JudgedCall>;
  request(card: Card): Promise<ApprovalRequest>;
  opinion?: Opinion;
  /** Lets the request find its approval again after a restart. */
  callId?: string;
  /** An earlier approval whose answer covers this request too. */
  approvalId?: string;
  /** Told of each card that is put up. */
  onAsk?(approvalId: string): void;
}

export interface Permit {
  call: JudgedCall;
  rules: Rules;
  decision: Decision;
  /** For the model, when the decision is to deny. */
  refusal?: string;
}

/** Decides an agent's calls and connections: by rules, else by the mode, else by asking a person. */
export class Gate {
  readonly #lenders: (() => Promise<Rule[]>)[] = [];

  constructor(private readonly options: GateOptions) {}

  /** Adds rules that hold for a while, such as a skill's. `lender` is asked at each call. */
  borrow(lender: () => Promise<Rule[]>): void {
    this.#lenders.push(lender);
  }

  /** A gate with the same rules that refuses, for this reason, whatever would ask a person. */
  withoutAsking(whyNotAsk: string): Gate {
    return new Gate({ ...this.options, rules: () => this.rules(), whyNotAsk });
  }

  async rules(): Promise<Rules> {
    const rules = await this.options.rules();
    const lent = (await Promise.all(this.#lenders.map((lender) => lender()))).flat();
    if (lent.length === 0) return rules;
    const joined = (list: RuleList): Rule[] => [...rules[list], ...lent.filter((rule) => rule.list === list)];
    return { allow: joined('allow'), ask: joined('ask'), deny: joined('deny') };
  }

  get agentId(): string {
    return this.options.agentId;
  }

  get policy(): SessionPolicy {
    return this.options.policy();
  }

  /** If the signal aborts, a request that waits stays in the log. */
  async permit(wanted: PermissionRequest, signal: AbortSignal): Promise<Permit> {
    const { agentId, waits } = this.options;
    let approvalId = wanted.callId ? waits.ofCall(agentId, wanted.callId, 'tool') : wanted.approvalId;
    for (;;) {
      const change = this.#watchForChange();
      try {
        const rules = await this.rules();
        const call = await wanted.call(rules);
        signal.throwIfAborted();
        if (change.signal.aborted) continue;
        const { policy } = this;
        const judgement = judge(call, rules);
        const { verdict, heeded } = weigh(judgement, policy, wanted.opinion);
        const permit = (made: Decision): Permit => {
          const decision = heeded ? withHook(made, heeded) : made;
          if (approvalId) waits.withdraw(approvalId);
          return {
            call,
            rules,
            decision,
            refusal: decision.outcome === 'deny' ? refusalOf(decision, verdict) : undefined,
          };
        };

        // A person's answer stands, unless the call has been forbidden since they were asked.
        const answered = approvalId ? waits.answerTo(approvalId) : undefined;
        if (answered && verdict.outcome !== 'deny')
          return permit(personsDecision(answered, verdict, policy.mode));
        if (verdict.outcome !== 'ask') return permit(decisionOf(verdict, policy.mode));
        const reason = this.options.whyNotAsk;
        if (reason) return permit(decisionOf({ ...verdict, outcome: 'deny', reason }, policy.mode));

        const card = cardOf(verdict.parts, heeded && { ...heeded, text: wholeCall(call, judgement) });
        approvalId = await this.#showCard(card, wanted, approvalId, signal);
        const answer = await waits.settled(approvalId, AbortSignal.any([signal, change.signal]));
        // Stop withdraws the card of a background job's connection, which no turn's signal reaches.
        if (!answer && !wanted.callId)
          throw new Refusal(403, 'withdrawn', 'The request for approval was withdrawn.');
      } catch (error) {
        if (signal.aborted) throw error;
        if (change.signal.aborted && error === change.signal.reason) continue;
        if (approvalId) waits.withdraw(approvalId);
        throw error;
      } finally {
        change.stop();
      }
    }
  }

  /** The call's latest card, which may be from before a restart. */
  cardShownFor(callId: string): Extract<ApprovalRequest, { kind: 'tool' }> | undefined {
    const { agentId, waits } = this.options;
    const approvalId = waits.ofCall(agentId, callId, 'tool');
    const request = approvalId ? waits.requestOf(approvalId) : undefined;
    return request?.kind === 'tool' ? request : undefined;
  }

  hasAsked({ request }: Asking): boolean {
    return this.options.waits.ofCall(this.options.agentId, request.callId, request.kind) !== undefined;
  }

  /** Puts a tool's own question to a person. Gives nothing if it is withdrawn. */
  ask({ request, events }: Asking, signal: AbortSignal): Promise<Answered | undefined> {
    const { agentId, waits } = this.options;
    signal.throwIfAborted();
    const earlier = waits.ofCall(agentId, request.callId, request.kind);
    return waits.settled(earlier ?? waits.request(agentId, request, events?.()), signal);
  }

  /** For what goes on after it was permitted. Returns the function that stops watching. */
  onForbidden(call: JudgedCall, listener: () => void): () => void {
    const judgeAgain = async (): Promise<void> => {
      const rules = await this.options.rules();
      if (verdictOf(judge(call, rules), this.policy).outcome === 'deny') listener();
    };
    return this.#onChange(() => void judgeAgain().catch(listener));
  }

  /** Keeps the card that is up if it still says the right thing, and replaces it otherwise. */
  async #showCard(
    card: Card,
    wanted: PermissionRequest,
    shownId: string | undefined,
    signal: AbortSignal,
  ): Promise<string> {
    const { agentId, waits } = this.options;
    const shown = shownId ? waits.pending(shownId)?.request : undefined;
    if (shownId && shown && JSON.stringify({ ...shown, ...card }) === JSON.stringify(shown)) return shownId;
    if (shownId) waits.withdraw(shownId);
    const request = await wanted.request(card);
    signal.throwIfAborted();
    const approvalId = waits.request(agentId, request);
    wanted.onAsk?.(approvalId);
    return approvalId;
  }

  #watchForChange(): { signal: AbortSignal; stop: () => void } {
    const control = new AbortController();
    return { signal: control.signal, stop: this.#onChange(() => control.abort()) };
  }

  #onChange(listener: () => void): () => void {
    const stops = [
      this.options.onRulesChange(listener),
      this.options.log.subscribe(({ type }) => type === 'stance.changed' && listener()),
    ];
    return () => stops.forEach((stop) => stop());
  }
}

// A verdict in the three forms that others read: a card, a stored decision, and a refusal for the model.

const MAX_PARTS = 50;
const MAX_PART_CHARS = 2000;

interface Card {
  parts: AskingPart[];
  suggestedRules: string[];
  maintainerOnly: boolean;
}

function cardOf(parts: JudgedNeed[], asker?: Opinion & { text: string }): Card {
  const shown = parts.map(({ need, rule, inDoubt }) => ({
    text: cutMiddle(need.text, MAX_PART_CHARS),
    rule: rule?.text,
    layer: rule?.layer,
    inDoubt,
  }));
  const distinct = new Map(shown.map((part) => [`${part.text}\0${part.rule}`, part]));
  const byHook = asker
    ? [{ text: cutMiddle(asker.text, MAX_PART_CHARS), hook: asker.hook, reason: asker.reason }]
    : [];
  return {
    parts: [...byHook, ...distinct.values()].slice(0, MAX_PARTS),
    suggestedRules: asker ? [] : suggestedRules(parts),
    maintainerOnly: parts.some(({ rule }) => rule?.maintainerOnly),
  };
}

function decisionOf(verdict: Exclude<Verdict, { outcome: 'ask' }>, mode: Mode): Decision {
  const { outcome, rule } = verdict;
  const reason = verdict.outcome === 'deny' ? verdict.reason : undefined;
  const others = verdict.outcome === 'allow' ? verdict.otherRules : undefined;
  return {
    outcome,
    mode,
    by: rule && !reason ? 'rule' : 'mode',
    rule: rule?.text,
    layer: rule?.layer,
    otherRules: others?.length ? others.map(({ text, layer }) => ({ rule: text, layer })) : undefined,
    reason,
  };
}

function personsDecision({ answer, person }: Answered, verdict: Verdict, mode: Mode): Decision {
  const asked = verdict.outcome === 'ask' ? verdict.rule : undefined;
  const reason = answer.reason?.trim() || undefined;
  return {
    outcome: answer.decision,
    mode,
    by: 'person',
    rule: asked?.text,
    layer: asked?.layer,
    person,
    reason,
  };
}

/** Names the hook that had a part in a decision. One that only asked is not the decider. */
function withHook(decision: Decision, { outcome, hook, reason }: Opinion): Decision {
  if (outcome === 'ask') return { ...decision, hook };
  return decision.by === 'person' ? decision : { ...decision, by: 'hook', hook, reason };
}

function refusalOf({ by, rule = '', layer, hook = '', person, reason }: Decision, verdict: Verdict): string {
  if (by === 'hook')
    return (
      `Nothing ran: the repository's hook \`${hook}\` blocked this call. ` +
      `The team set it up on purpose, so do not work around it.\n\n${reason ?? ''}`
    ).trim();
  if (by === 'person') {
    const name = person?.name ?? 'The user';
    return reason
      ? `${name} denied this call, so it did not run. They said:\n\n${reason}`
      : `${name} denied this call, so it did not run. Do not try to get the same effect another way. ` +
          'Go on with what you can do without it, or ask what they would prefer.';
  }
  const parts = verdict.outcome === 'allow' ? [] : cardOf(verdict.parts).parts;
  const what =
    parts.length > 0
      ? parts
          .slice(0, 3)
          .map(({ text }) => `\`${text}\``)
          .join(', ')
      : 'this call';
  return by === 'rule'
    ? `Nothing ran: the ${layer ?? ''} rule ${rule} forbids ${what}. The team set that limit on purpose, ` +
        'so do not work around it. Go on without it, or tell the user what it keeps you from doing.'
    : `Nothing ran: Berth refused ${what}, because ${reason ?? ''}. Do not work around that.`;
}
