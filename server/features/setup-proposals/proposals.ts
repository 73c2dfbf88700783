// Sets a proposal beside the project's set-up, and applies it the way that the Set-up and Rules tabs would.
import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { User } from '@/lib/protocol/accounts';
import type { SetupChoices } from '@/lib/protocol/setup';
import {
  linesOfProposal,
  type ProposalLine,
  type ProposalReview,
  type SetupProposal,
} from '@/lib/protocol/setup-proposals';
import type { Core } from '@/server/feature';
import type { ProjectSetups } from '@/server/features/setup';
import { canonicalHost } from '@/server/permissions/rules/host-pattern';
import type { Offer } from '@/server/permissions/trust';
import { Refusal } from '@/server/platform/refusal';

export interface ProposalServices extends Pick<Core, 'ruleBook'> {
  setups: ProjectSetups;
}

interface Comparison extends ProposalReview {
  /** The project's, with the proposed ones over them, if that changes any. */
  choices?: SetupChoices;
  untrusted: Offer[];
  newRules: string[];
}

const ruleFor = (host: string): string => `WebFetch(domain:${host})`;

/** Throws the refusal that saving it would meet. */
export async function compare(
  { setups, ruleBook }: ProposalServices,
  projectId: string,
  { hosts: named = [], ...given }: SetupProposal,
): Promise<Comparison> {
  const proposed: SetupChoices = Object.fromEntries(Object.entries(given).filter(([, value]) => value));
  const hosts = [...new Set(named.map(canonicalHost))];
  const { choices: chosen, inForce } = await setups.of(projectId);
  const { offers, warnings } = await setups.check(projectId, { ...chosen, ...proposed });
  // Only a file that the proposal names is trusted with it.
  const offered = proposed.composeFile ? offers : [];
  const untrusted = offered.filter((offer) => !ruleBook.trust.holds(projectId, offer));

  const { allow } = ruleBook.get({ layer: 'project', id: projectId });
  const allowed = hosts.filter((host) => allow.includes(ruleFor(host)));
  // What a dev container gives is replaced too.
  const now = { ...chosen, command: inForce.command, start: inForce.start };
  const settings = differences(linesOfProposal(now), linesOfProposal({ ...now, ...proposed }));
  const lines = [
    ...settings,
    ...differences(linesOfProposal({ hosts: allowed }), linesOfProposal({ hosts })),
    ...offered.flatMap((offer) => linesOfOffer(offer, untrusted.includes(offer) ? 'added' : undefined)),
  ];
  return {
    lines,
    warnings,
    version: createHash('sha256').update(JSON.stringify(lines)).digest('hex'),
    choices: settings.some(({ change }) => change) ? { ...chosen, ...proposed } : undefined,
    untrusted,
    newRules: hosts.filter((host) => !allowed.includes(host)).map(ruleFor),
  };
}

/** One for each kind of grant, which for a compose file is each service. */
function linesOfOffer({ grants }: Offer, change: ProposalLine['change']): ProposalLine[] {
  return [...new Set(grants.map(({ kind }) => kind))].map((kind) => ({
    kind: `Trust: ${kind}`,
    text: grants.flatMap((grant) => (grant.kind === kind ? grant.text : [])).join('\n'),
    change,
  }));
}

function differences(before: ProposalLine[], after: ProposalLine[]): ProposalLine[] {
  const isIn = (lines: ProposalLine[], line: ProposalLine): boolean =>
    lines.some((other) => isDeepStrictEqual(other, line));
  return [
    ...before
      .filter((line) => !isIn(after, line))
      .map((line): ProposalLine => ({ ...line, change: 'removed' })),
    ...after.map((line): ProposalLine => (isIn(before, line) ? line : { ...line, change: 'added' })),
  ];
}

/** `version` is of the review that the person saw. */
export async function accept(
  services: ProposalServices,
  projectId: string,
  { proposal, version }: { proposal: SetupProposal; version: string },
  person: User,
): Promise<void> {
  const { setups, ruleBook } = services;
  const { choices, untrusted, newRules, ...review } = await compare(services, projectId, proposal);
  if (review.version !== version) throw changed();
  // Saving starts the preparation, which needs its hosts.
  if (newRules.length > 0) ruleBook.allow({ layer: 'project', id: projectId }, newRules, person.id);
  if (choices) await setups.save(projectId, choices, person);
  for (const { name, grants } of untrusted) {
    const piece = (await ruleBook.trust.list(projectId)).find((offer) => offer.name === name);
    if (!piece || !isDeepStrictEqual(piece.grants, grants)) throw changed();
    await ruleBook.trust.give(projectId, name, piece.hash, person);
  }
}

function changed(): Refusal {
  const why = "The project's set-up or its compose file changed after you read this. Review it again.";
  return new Refusal(409, 'setup_changed', why);
}
