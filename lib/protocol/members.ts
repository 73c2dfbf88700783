import { z } from 'zod';
import { author, user } from './accounts';
import { projectRole } from './projects';

const contact = user.omit({ role: true });
export const candidateList = z.object({ users: z.array(contact) });

export const member = contact.extend({ role: projectRole, disabled: z.boolean() });
export type Member = z.infer<typeof member>;
export const memberList = z.object({ members: z.array(member) });

export const sessionRights = z.object({
  drive: z.boolean().describe('Send messages, change files and the mode, and answer approvals'),
  maintain: z
    .boolean()
    .describe('Grant something for the whole project, and answer what only a maintainer may'),
  manage: z.boolean().describe('Rename, open, hand over and delete the session, and invite drivers'),
});
export type SessionRights = z.infer<typeof sessionRights>;

export const sessionOpening = z.object({
  openToProject: z.boolean().describe("Whether the project's members can watch, and its maintainers drive"),
});
export const newOwner = z.object({ userId: z.string() });

/** A session that the reader is asked to take over. */
export const handoverOffer = z.object({
  project: z.object({ id: z.string(), name: z.string() }),
  session: z.object({ id: z.string(), title: z.string().nullable(), owner: author }),
  offeredBy: author,
  at: z.string(),
  viewable: z.boolean().describe('Whether you can look at the session before you accept'),
});
export type HandoverOffer = z.infer<typeof handoverOffer>;
export const handoverAnswer = z.object({ decision: z.enum(['accept', 'decline']) });
export type HandoverAnswer = z.infer<typeof handoverAnswer>;

export const sessionAccess = sessionOpening.extend({
  drivers: z.array(author).describe('Whom the owner has invited to drive'),
  offeredTo: author.optional().describe('Who has been asked to take the session over'),
  rights: sessionRights.describe("The caller's"),
});
export type SessionAccess = z.infer<typeof sessionAccess>;
