import { buffer } from 'node:stream/consumers';
import { z } from 'zod';
import { matchPaths } from '@/lib/executor/paths';
import { authorOf } from '@/lib/protocol/accounts';
import { attachedImage, MAX_IMAGE_UPLOAD_BYTES } from '@/lib/protocol/attachments';
import { acceptedMessage, commandList } from '@/lib/protocol/commands';
import { pathMatches } from '@/lib/protocol/files';
import { newMessage } from '@/lib/protocol/sessions';
import { findImage } from '@/server/db/images';
import type { Core, Feature } from '@/server/feature';
import type { Commands } from '@/server/features/commands';
import { requireMessageSize } from '@/server/http/input';
import { defineRoute } from '@/server/http/route';
import { targetPath } from '@/server/http/workspace-path';
import { notFound } from '@/server/platform/refusal';
import { attaching, requireReadable } from './attachments';
import { namedImages, storeImage } from './images';

/** Takes a person's message, with its images, selection and mentions. */
export function messagesFeature({
  database,
  sessions,
  ruleBook,
  commands,
}: Core & { commands: Commands }): Feature {
  const routes = [
    defineRoute('post', '/sessions/{id}/messages', {
      summary: 'Send a message or a slash command; the answer comes once it is stored',
      description:
        'The same `id` twice is one message. A command that Berth answers itself, such as `/cost`, runs ' +
        'at once, also during a turn, and its result is `output`. A selection from a file that a rule ' +
        'denies answers 403.',
      access: 'session:drive',
      needsRoom: true,
      body: newMessage,
      response: acceptedMessage,
      status: 202,
      async handle({ user, params, body: { text, id, imageIds = [], selection } }) {
        requireMessageSize(text);
        const session = sessions.get(params.id);
        // What was accepted once must not be refused when it is repeated, though the rules may have changed.
        if (selection && !(id && session.log.hasMessage(id))) {
          const resolved = await targetPath(session.workspace, selection.path);
          requireReadable(selection, resolved, await ruleBook.rulesFor(session.row));
        }
        const images = imageIds.length > 0 ? namedImages(database, params.id, imageIds) : undefined;
        return commands.accept(sessions.get(params.id), { text, id, images, selection }, authorOf(user));
      },
    }),
    defineRoute('get', '/sessions/{id}/commands', {
      summary: "List the slash commands: Berth's own, then the repository's commands and skills",
      access: 'session:view',
      response: commandList,
      handle: async ({ session }) => ({ commands: await commands.list(session) }),
    }),
    defineRoute('get', '/sessions/{id}/paths', {
      summary: 'Find files and folders by some letters of their path',
      description:
        'It leaves out what git ignores. In a very large repository a new file can take a few seconds to ' +
        'appear.',
      access: 'session:view',
      query: z.object({
        query: z.string().max(500).default('').describe("A folder's path with its slash lists that folder"),
        limit: z.coerce.number().int().min(1).max(200).default(30),
      }),
      response: pathMatches,
      handle: ({ session, query, request }) =>
        sessions.get(session.id).workspace.call(matchPaths, query, { signal: request.signal }),
    }),
    defineRoute('post', '/sessions/{id}/images', {
      summary: "Upload a PNG, JPEG, GIF or WebP image, for a message's `imageIds`",
      description:
        'Up to 32 MB and 100 million pixels, shrunk to 2000 pixels a side. A message takes 10 images, and ' +
        '9 MB after shrinking. A session keeps the newest 50 that are not sent yet.',
      access: 'session:drive',
      needsRoom: true,
      query: z.object({ name: z.string().min(1).max(255).default('The upload') }),
      body: 'bytes',
      maxBodyBytes: MAX_IMAGE_UPLOAD_BYTES,
      response: attachedImage,
      status: 201,
      handle: async ({ session, query, body }) =>
        storeImage(database, session.id, query.name, await buffer(body)),
    }),
    defineRoute('get', '/sessions/{id}/images/{imageId}', {
      summary: 'Download an uploaded image, as the model gets it',
      access: 'session:view',
      response: 'bytes',
      handle({ params }) {
        const image = findImage(database, params.id, params.imageId);
        if (!image) throw notFound('image');
        const headers = { 'content-type': image.mediaType, 'cache-control': 'private, max-age=3600' };
        return new Response(new Uint8Array(image.bytes), { headers });
      },
    }),
  ];
  return { extensions: [attaching(database)], routes };
}
