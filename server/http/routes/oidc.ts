import { oidcChange, oidcRedirect, oidcSettings, oidcStart, signInOptions } from '@/lib/protocol/oidc';
import type { Auth } from '@/server/auth/auth';
import { defineRoute, type Route } from '@/server/http/route';
import { MAX_SIGN_IN_BYTES, setCookies } from './accounts';

export function oidcRoutes({ configuration, signIn }: Auth['oidc']): Route[] {
  return [
    defineRoute({
      method: 'get',
      path: '/sign-in',
      summary: 'Say how people can sign in besides with a password',
      access: 'public',
      response: signInOptions,
      handle() {
        const { provider } = configuration.settings();
        return { oidc: provider && { name: provider.name } };
      },
    }),
    defineRoute({
      method: 'post',
      path: '/oidc/start',
      summary: 'Begin a sign-in at the identity provider; the browser then goes to `url`',
      access: 'public',
      body: oidcStart,
      maxBodyBytes: MAX_SIGN_IN_BYTES,
      response: oidcRedirect,
      async handle({ body, request, replyHeaders }) {
        const { url, cookies } = await signIn.start(body.next, request.headers.get('origin'));
        setCookies(replyHeaders, cookies);
        return { url };
      },
    }),
    defineRoute({
      method: 'get',
      path: '/oidc/callback',
      summary: 'Where the identity provider sends the browser back to',
      access: 'public',
      status: 302,
      async handle({ request, replyHeaders }) {
        const { url, cookies } = await signIn.finish(request);
        setCookies(replyHeaders, cookies);
        replyHeaders.set('location', url);
      },
    }),
    defineRoute({
      method: 'get',
      path: '/oidc',
      summary: 'Show the identity provider, without its secret',
      access: 'admin',
      response: oidcSettings,
      handle: () => configuration.settings(),
    }),
    defineRoute({
      method: 'put',
      path: '/oidc',
      summary: 'Set the identity provider, if it answers and knows the client',
      description:
        'Berth reads the discovery document and offers the secret with a made-up code; if that fails, the ' +
        'earlier settings stay. A new issuer or client ID needs the secret again, and forgets all ' +
        'identities, so that emails decide once more.',
      access: 'admin',
      body: oidcChange,
      response: oidcSettings,
      async handle({ user, body }) {
        await configuration.save(body, user);
        return configuration.settings();
      },
    }),
    defineRoute({
      method: 'delete',
      path: '/oidc',
      summary: 'Turn single sign-on off',
      access: 'admin',
      handle: ({ user }) => configuration.remove(user),
    }),
  ];
}
