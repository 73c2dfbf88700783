// Writes and opens a session's pull request: the person's words or the repository's template, and what features add.
import { FORGES } from '@/lib/protocol/forge';
import type { NewPullRequest, Template } from '@/lib/protocol/publishing';
import { cutMiddle } from '@/lib/text/cut';
import type { Core } from '@/server/feature';
import { type Forge, forgeClient, forgeOf, savePullRequest } from '@/server/features/forge';
import { Refusal } from '@/server/platform/refusal';
import { redactorFor, scannerFor } from '@/server/secrets/scanner';
import { firstOf } from './conflicts';
import { type Opened, type PublishingHooks, type Pushed, SECTIONS, tellAll } from './hooks';
import { recordAction } from './record';
import { templatesIn } from './templates';

type Services = Core & { hooks: readonly PublishingHooks[] };

export interface Composed extends NewPullRequest {
  /** Why it is a draft although none was asked for. */
  reasonForDraft?: string;
}

/** The client cuts a longer text. */
const MAX_CHARS = 64_000;
/** Sections have headings of their own, and one must not read as part of another. */
const RULE = '\n\n---\n\n';

/** From the default branch, as on the forge. */
export async function templatesOf(services: Services, projectId: string): Promise<Template[]> {
  const { projects } = services;
  const kind = forgeOf(services, projectId)?.kind;
  const commit = await projects.defaultCommit(projectId);
  if (!kind || !commit) return [];
  const readFile = (path: string): Promise<Buffer | undefined> => projects.readFile(projectId, commit, path);
  return templatesIn({ objects: projects.objects(projectId), readFile }, commit, kind);
}

async function requireNoSecrets(
  services: Services,
  projectId: string,
  title: string,
  description: string,
): Promise<void> {
  const scanner = scannerFor(services, projectId);
  const found = [
    ...(await scanner.find(title)).map(({ kind }) => `The title (${kind})`),
    ...(await scanner.find(description)).map(({ line, kind }) => `Line ${line} of the description (${kind})`),
  ];
  if (found.length > 0)
    throw new Refusal(409, 'findings', `Nothing was opened. Take the secret out of:\n${firstOf(found)}`);
}

/** Nobody can edit them, so a secret in one is hidden and stops nothing. */
async function sectionsOf(services: Services, pushed: Pushed): Promise<string[]> {
  const { projectId } = pushed.session;
  const texts: string[] = [];
  for (const name of SECTIONS) {
    for (const { sections } of services.hooks) {
      const text = await sections?.[name]?.(pushed);
      if (text) texts.push(text);
    }
  }
  if ((await scannerFor(services, projectId).find(texts.join('\n'))).length === 0) return texts;
  const redactor = redactorFor(services, projectId);
  await redactor.learn(texts.join('\n'));
  return texts.map((text) => redactor.redact(text));
}

/** A name must not become a link or a mention. */
const asText = (name: string): string =>
  name
    .replaceAll(/\s+/g, ' ')
    .replaceAll(/[\\`*_[\]<>&~|$]/g, '\\$&')
    .replaceAll(/[@#!:]/g, '$&\u2060');

function signatureOf({ settings }: Services, { session, person }: Pushed, { login }: Forge): string {
  const opener = login ? 'From' : `Opened for ${asText(person.name)} from`;
  return `${opener} [a session in Berth](${settings.publicUrl}/sessions/${session.id}).`;
}

export async function reasonForDraftOf({ hooks }: Services, pushed: Pushed): Promise<string | undefined> {
  return (await Promise.all(hooks.map(async (each) => each.reasonForDraft?.(pushed)))).find(Boolean);
}

export async function compose(
  services: Services,
  forge: Forge,
  pushed: Pushed,
  wanted: NewPullRequest,
): Promise<Composed> {
  const { projectId } = pushed.session;
  const { title, description } = wanted;
  await requireNoSecrets(services, projectId, title, description);
  const own = description || (await templatesOf(services, projectId)).find(({ usual }) => usual)?.text || '';
  const sections = await sectionsOf(services, pushed);
  const signature = signatureOf(services, pushed, forge);
  const room =
    Math.floor((MAX_CHARS - own.length - signature.length - 2) / Math.max(sections.length, 1)) - RULE.length;
  const fitted = sections.map((text) => cutMiddle(text, room, 'the session has the rest'));
  const reasonForDraft = wanted.draft ? undefined : await reasonForDraftOf(services, pushed);
  return {
    title,
    description: [own, [...fitted, signature].join(RULE)].filter(Boolean).join('\n\n'),
    draft: wanted.draft || reasonForDraft !== undefined,
    reasonForDraft,
  };
}

/** One that is open from the branch is taken as the session's, also if somebody has given it another base. */
export async function openOnForge(
  services: Services,
  forge: Forge,
  pushed: Pushed,
  { title, description, draft }: NewPullRequest,
): Promise<Opened> {
  const { session, person, byAgent, branch: head, base } = pushed;
  const client = forgeClient(services, session.projectId, forge);
  const open = (await client.pullsFrom(head)).filter(({ state }) => state === 'open');
  const existing = open.find((pull) => pull.base.branch === base) ?? open[0];
  const { number, url } = existing ?? (await client.openPull({ head, base, title, description, draft }));
  savePullRequest(services.database, session.id, { number, url });
  if (!existing) {
    const told = `opened a ${FORGES[forge.kind].request}: ${url}`;
    const details = { head, base, as: forge.login };
    recordAction(services, session, person, {
      action: 'request.opened',
      subject: url,
      details,
      told,
      byAgent,
    });
  }
  const opened = { ...pushed, request: { number, url }, existed: existing !== undefined };
  await tellAll(services.hooks, (each) => each.afterOpening?.(opened));
  return opened;
}
