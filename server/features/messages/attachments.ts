import { posix } from 'node:path';
import { pathKinds } from '@/lib/executor/paths';
import type { Mention, Selection } from '@/lib/protocol/attachments';
import { type InputBlock, type TextBlock, textOf } from '@/lib/protocol/content';
import { messageOf } from '@/lib/protocol/errors';
import type { PayloadOf } from '@/lib/protocol/events';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { describeLines, mentionsIn, type WrittenMention } from '@/lib/text/mentions';
import type { Delivery, Receipt } from '@/server/agent/agent';
import { contentOf } from '@/server/agent/history';
import type { Database } from '@/server/db/database';
import { estimateTokens } from '@/server/model/tokens';
import { judge } from '@/server/permissions/judge';
import { expanded } from '@/server/permissions/path-forms';
import type { Rules } from '@/server/permissions/rules/compile';
import { newId } from '@/server/platform/ids';
import { Refusal } from '@/server/platform/refusal';
import type { AgentPlace, Extension } from '@/server/session/extension';
import { runSideCall } from '@/server/session/side-call';
import { ls } from '@/server/tools/ls';
import { read } from '@/server/tools/read';
import { imageBlocks } from './images';

/** Gives the model what came with a person's message: images, the editor's selection, and the files that it mentions. */
export function attaching(database: Database): Extension {
  return {
    name: 'attachments',
    stage: 'annotate',
    contribute(place) {
      const withCarried = (receipt: Receipt): Receipt => {
        const { images = [], selection } = receipt.message;
        const carried = [
          ...imageBlocks(database, place.session.id, images),
          ...(selection ? [selectionBlock(selection)] : []),
        ];
        return { ...receipt, message: extended(receipt.message, carried) };
      };
      return {
        // Stop waits for no sandbox, so mentions stay words, which the agent can follow up itself.
        receiveStopped: withCarried,
        async receive(receipt, { signal }) {
          if (!receipt.message.author || receipt.message.source) return receipt;
          const attached = await attachMentions(textOf(contentOf(receipt.message)), place, signal);
          const { message, events } = withCarried(receipt);
          if (attached.length === 0) return { message, events };
          const blocks = attached.flatMap(({ content }) => content);
          const mentions = attached.map(({ mention }) => mention);
          return { message: { ...extended(message, blocks), mentions }, events };
        },
      };
    },
  };
}

function extended(message: Delivery, blocks: InputBlock[]): Delivery {
  return blocks.length === 0 ? message : { ...message, content: [...contentOf(message), ...blocks] };
}

/** A selection goes with a message by itself, so it must not carry off what a rule keeps from the agent. */
export function requireReadable({ path }: Selection, resolved: string, rules: Rules): void {
  const written = posix.resolve(WORKSPACE, path);
  const links = { [written]: resolved };
  const { decision, rule } = judge(
    { tool: 'Read', input: { file_path: written }, cwd: WORKSPACE, links },
    rules,
  );
  if (decision !== 'deny') return;
  const message = `The rule ${rule.text} keeps ${path} from the agent. Send the message without its selection.`;
  throw new Refusal(403, 'read_denied', message);
}

function selectionBlock({ path, lines, text }: Selection): TextBlock {
  return {
    type: 'text',
    text:
      'The user had these lines selected in their editor. They may be unsaved, and may have nothing to do ' +
      `with the message.\n\n<selection path="${posix.resolve(WORKSPACE, path)}" ` +
      `lines="${describeLines(lines)}">\n${text}\n</selection>`,
  };
}

/** A pasted log may hold thousands of at signs. */
const MAX_CANDIDATES = 200;
const MAX_MENTIONS = 20;
/** The share of the model's window that one message's mentions may fill. */
const MAX_SHARE = 0.3;
/** A message outlasts a deleted endpoint, and the next one's window is not known yet. */
const WINDOW_TO_COME = 128_000;
const WHY_NOT_ASK = 'it needs approval, which a mention does not ask for';
const NO_ROOM = 'It is more than one message can carry. The agent can read it in parts.';

type Attached = { mention: Mention; content: InputBlock[] };

/** Reads the files and lists the folders that a text mentions. Only the signal makes it fail. */
async function attachMentions(text: string, place: AgentPlace, signal: AbortSignal): Promise<Attached[]> {
  const attached: Attached[] = [];
  const { contextTokens, unusable } = place.model();
  let room = (unusable ? WINDOW_TO_COME : contextTokens) * MAX_SHARE;
  for (const mention of await locate(mentionsIn(text).slice(0, MAX_CANDIDATES), place, signal)) {
    const refuse = (problem: string): Attached => ({
      mention: { ...mention, problem },
      content: [note(`The message mentions \`${mention.path}\`, which is not attached. ${problem}`)],
    });
    const problem = mention.problem ?? (attached.length < MAX_MENTIONS ? undefined : NO_ROOM);
    const result = problem === undefined ? await readAsAgent(mention, place, signal) : undefined;
    const tokens = estimateTokens(result?.content ?? []);
    if (!result || tokens > room) attached.push(refuse(problem ?? NO_ROOM));
    else if (result.isError) attached.push(refuse(textOf(result.content)));
    else {
      room -= tokens;
      const opening = note(OPENINGS[mention.kind](absolute(mention.path)));
      attached.push({
        mention: { ...mention, seen: result.seen },
        content: [opening, ...result.content, note('</attached>')],
      });
    }
  }
  return attached;
}

const absolute = (path: string): string => posix.resolve(WORKSPACE, expanded(path));

const OPENINGS = {
  file: (path: string) =>
    `The message mentions this file, so it has been read for you, as Read shows it.\n\n<attached path="${path}">`,
  folder: (path: string) =>
    `The message mentions this folder, so it has been listed for you.\n\n<attached path="${path}">`,
};

function note(text: string): InputBlock {
  return { type: 'text', text };
}

/** Settles what each mention means. One that names nothing, and need not be a path, is only a word. */
async function locate(
  written: WrittenMention[],
  { sandbox }: AgentPlace,
  signal: AbortSignal,
): Promise<Mention[]> {
  if (written.length === 0) return [];
  const names = [...new Set(written.flatMap(({ readings }) => readings.map(({ path }) => path)))];
  const paths = names.map(absolute);
  let problem = 'There is no such file or folder.';
  const { kinds } = await sandbox.call(pathKinds, { paths }, { signal }).catch((error: unknown) => {
    signal.throwIfAborted();
    problem = messageOf(error);
    return { kinds: [] };
  });
  return written.flatMap(({ readings, surelyPath }): Mention[] => {
    for (const { path, lines } of readings) {
      const kind = kinds[names.indexOf(path)];
      if (kind && kind !== 'broken link') return [{ path, kind, lines: kind === 'file' ? lines : undefined }];
    }
    return surelyPath ? [{ ...(readings.at(-1) ?? readings[0]), kind: 'file', problem }] : [];
  });
}

function readAsAgent(
  { path, kind, lines }: Mention,
  place: AgentPlace,
  signal: AbortSignal,
): Promise<PayloadOf<'tool.finished'>> {
  const range = lines && { offset: lines.first, limit: lines.last - lines.first + 1 };
  const use =
    kind === 'file' ? { tool: read, input: { file_path: path, ...range } } : { tool: ls, input: { path } };
  const gate = place.gate.withoutAsking(WHY_NOT_ASK);
  return runSideCall({ id: `mention_${newId()}`, ...use }, { ...place, gate }, signal);
}
