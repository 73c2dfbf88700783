import { z } from 'zod';
import {
  createdShare,
  newShare,
  shareContent,
  shareList,
  sharePolicy,
  sharePreview,
} from '@/lib/protocol/shares';
import { requireAdmin } from '@/server/auth/access';
import { recordAudit } from '@/server/db/audit';
import { readPolicy, savePolicy } from '@/server/db/policies';
import { defineRoute, type Route } from '@/server/http/route';
import { SHARE_POLICY } from './links';
import { Shares, type ShareServices } from './shares';

export function shareRoutes(services: ShareServices): Route[] {
  const { database } = services;
  const shares = new Shares(services);
  return [
    defineRoute('post', '/sessions/{id}/shares/preview', {
      summary: 'See what a share would hold, without making one',
      access: 'session:manage',
      body: shareContent,
      response: sharePreview,
      handle: ({ session, body, user }) => shares.preview(session, body, user),
    }),
    defineRoute('post', '/sessions/{id}/shares', {
      summary: 'Share a redacted snapshot of the transcript',
      description:
        'A session has at most 50. A link lasts 30 days unless `expiresAt` names another time or is ' +
        '`null`. 409 while the session is being archived.',
      access: 'session:manage',
      body: newShare,
      response: createdShare,
      status: 201,
      handle: ({ session, body, user }) => shares.create(session, body, user),
    }),
    defineRoute('get', '/sessions/{id}/shares', {
      summary: "List a session's shares",
      access: 'session:manage',
      response: shareList,
      handle: ({ session }) => ({ shares: shares.list({ sessionId: session.id }) }),
    }),
    defineRoute('get', '/shares', {
      summary: 'List the shares that you made and those of your sessions',
      access: 'user',
      query: z.object({ of: z.enum(['me', 'everyone']).default('me').describe('`everyone` takes an admin') }),
      response: shareList,
      handle({ user, query }) {
        if (query.of === 'everyone') requireAdmin(user);
        return { shares: shares.list(query.of === 'me' ? { personId: user.id } : {}) };
      },
    }),
    defineRoute('delete', '/shares/{id}', {
      summary: "Revoke a share, as its maker, its session's owner or an admin",
      access: 'user',
      handle: ({ params, user }) => shares.revoke(params.id, user),
    }),
    defineRoute('get', '/installation/shares', {
      summary: 'Get whether public links are allowed',
      access: 'user',
      response: sharePolicy,
      handle: () => readPolicy(database, SHARE_POLICY),
    }),
    defineRoute('put', '/installation/shares', {
      summary: 'Allow or forbid public links, the existing ones too',
      access: 'admin',
      body: sharePolicy,
      response: sharePolicy,
      handle({ user, body }) {
        database.transaction(() => {
          savePolicy(database, SHARE_POLICY, body);
          const action = body.allowPublic ? 'public_links.allowed' : 'public_links.forbidden';
          recordAudit(database, { category: 'share', person: user, action, subject: 'Public links' });
        });
        return body;
      },
    }),
  ];
}
