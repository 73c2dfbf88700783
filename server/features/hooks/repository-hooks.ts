// A repository's hooks and variables. They come from the default branch, and wait for a maintainer's trust.
import { z } from 'zod';
import { hookEvent } from '@/lib/protocol/hooks';
import type { Grant } from '@/lib/protocol/trust';
import type { SessionRow } from '@/server/db/sessions';
import { SETTINGS_FILES } from '@/server/permissions/repository-layer';
import type { Offer, Trust } from '@/server/permissions/trust';
import { type AgentFiles, perCommit } from '@/server/session/agent-files/agent-files';
import type { Hook } from './hook';
import { type HookSettings, readHookSettings } from './hook-settings';
import { type Script, scriptsOf } from './scripts';

type Offered = HookSettings & { offers: { hooks: Offer; env: Offer } };

const settingsIn = perCommit(async (repository): Promise<Offered> => {
  const { files, warnings } = await repository.read(SETTINGS_FILES);
  const settings = readHookSettings(files);
  const source = files.map(({ path }) => path).join(' and ') || SETTINGS_FILES.join(' or ');
  const offer = (name: string, title: string, grants: Grant[]): Offer => ({ name, title, source, grants });
  const variables = Object.entries(settings.env).map(([name, value]) => `${name}=${value}`);
  return {
    ...settings,
    warnings: [...warnings, ...settings.warnings],
    offers: {
      hooks: offer('hooks', 'Hooks', settings.hooks.map(grantOf)),
      env: offer(
        'env',
        'Environment variables',
        variables.sort().map((text) => ({ kind: 'Variable', text })),
      ),
    },
  };
});

/** The first line says when it runs, in a form that no matcher or rule can imitate. */
export function grantOf({
  event,
  matcher,
  condition,
  command,
  args,
  timeoutSeconds,
  background,
}: Hook): Grant {
  const terms = [
    matcher ? `${event} for ${JSON.stringify(matcher)}` : event,
    condition && `if ${JSON.stringify(condition)}`,
    background && 'in the background',
    args && 'without a shell',
    `at most ${timeoutSeconds} s`,
  ];
  const program = args ? [command, ...args].map((word) => JSON.stringify(word)).join(' ') : command;
  return { kind: 'Hook', text: `${terms.filter(Boolean).join(', ')}:\n${program}` };
}

const QUOTED = String.raw`"(?:[^"\\]|\\.)*"`;
const GRANT = new RegExp(
  String.raw`^(\w+)(?: for (${QUOTED}))?(?:, if (${QUOTED}))?(, in the background)?(, without a shell)?, at most (\S+) s:\n(.*)$`,
  's',
);
const unquoted = (text: string): string => z.string().parse(JSON.parse(text));

/** The other way, since the text that a maintainer read is all that is kept of a trusted version. */
export function hookOf({ text }: Grant, source: string): Hook {
  const [, event, matcher, condition, background, plain, seconds, program = ''] = GRANT.exec(text) ?? [];
  const [command = '', ...args] = plain
    ? (program.match(new RegExp(QUOTED, 'g')) ?? []).map(unquoted)
    : [program];
  return {
    event: hookEvent.parse(event),
    source,
    matcher: matcher ? unquoted(matcher) : '',
    condition: condition && unquoted(condition),
    command,
    args: plain ? args : undefined,
    timeoutSeconds: Number(seconds),
    background: Boolean(background),
  };
}

export class RepositoryHooks {
  constructor(
    private readonly files: AgentFiles,
    private readonly trust: Trust,
  ) {
    trust.addSource(async (projectId) => {
      const offered = await this.#offered(projectId);
      return Object.values(offered.offers).filter(
        (offer) => offer.grants.length > 0 || this.#keptFor(projectId, offer, offered),
      );
    });
  }

  /** What is trusted, or was last. Its warnings also say what is not. */
  async inForce(projectId: string): Promise<HookSettings> {
    const offered = await this.#offered(projectId);
    const { offers } = offered;
    const hooks = this.#keptFor(projectId, offers.hooks, offered);
    const env = this.#keptFor(projectId, offers.env, offered);
    const waiting = (offer: Offer, kept: Grant[] | undefined, what: string, lack: string): string[] => {
      if (!kept) return [];
      const state = kept.length > 0 ? 'have changed. The last trusted ones hold' : lack;
      return [
        `${offer.source}: Its ${what} ${state} until a maintainer trusts them, on the project’s Rules tab.`,
      ];
    };
    return {
      hooks: hooks?.map((grant) => hookOf(grant, offers.hooks.source)) ?? offered.hooks,
      env: env ? Object.fromEntries(env.map(({ text }) => text.split(/=(.*)/s, 2))) : offered.env,
      warnings: [
        ...offered.warnings,
        ...waiting(offers.hooks, hooks, 'hooks', 'do not run'),
        ...waiting(offers.env, env, 'variables', 'are not set'),
      ],
    };
  }

  /** As the default branch has them, and as the session began with them. */
  async scriptsOf(hook: Hook, session: SessionRow): Promise<Script[]> {
    return scriptsOf(hook, [
      await this.files.ofDefaultBranch(session.projectId),
      this.files.ofSession(session),
    ]);
  }

  /** What holds in the offer's place, if that waits. Removing all needs no trust, unless a fault may have done it. */
  #keptFor(projectId: string, offer: Offer, { warnings }: Offered): Grant[] | undefined {
    const isEmpty = offer.grants.length === 0;
    if ((isEmpty && warnings.length === 0) || this.trust.holds(projectId, offer)) return undefined;
    const last = this.trust.lastTrusted(projectId, offer.name);
    return isEmpty && last.length === 0 ? undefined : last;
  }

  async #offered(projectId: string): Promise<Offered> {
    return settingsIn(await this.files.ofDefaultBranch(projectId));
  }
}
