import {
  chosenPassword,
  firstAdmin,
  linkToken,
  passwordChange,
  setupStatus,
  signIn,
  type User,
  user,
} from '@/lib/protocol/accounts';
import { oidcChange, oidcRedirect, oidcSettings, oidcStart, signInOptions } from '@/lib/protocol/oidc';
import type { Auth } from '@/server/auth/auth';
import type { Client } from '@/server/auth/sign-in-limit';
import { defineRoute, type Route } from '@/server/http/route';

/** Strangers can call the routes that take a password, so they get little room. */
const MAX_SIGN_IN_BYTES = 64 * 1024;

function setCookies(headers: Headers, cookies: string[]): void {
  for (const cookie of cookies) headers.append('set-cookie', cookie);
}

/** How a person gets in, and what they do to their own account. */
export function accountRoutes({ auth }: { auth: Auth }): Route[] {
  async function signInBrowser(
    body: { email: string; password: string },
    client: Client,
    headers: Headers,
  ): Promise<User> {
    const signedIn = await auth.signIn(body.email, body.password, client);
    setCookies(headers, signedIn.cookies);
    return signedIn.user;
  }

  return [
    defineRoute('get', '/setup', {
      summary: 'Say whether the first admin is still to be created',
      access: 'public',
      response: setupStatus,
      handle: () => ({ needed: auth.setupLink() !== undefined }),
    }),
    defineRoute('post', '/setup', {
      summary: "Create the first admin with the setup link's token, and sign in",
      access: 'public',
      body: firstAdmin,
      maxBodyBytes: MAX_SIGN_IN_BYTES,
      response: user,
      status: 201,
      async handle({ body, replyHeaders }) {
        await auth.createFirstAdmin(body);
        return signInBrowser(body, { proof: 'new password' }, replyHeaders);
      },
    }),
    defineRoute('post', '/sign-in', {
      summary: 'Sign in with a password',
      description:
        'Sets a cookie that lasts 30 days. The body may have 64 KB. After too many failures the answer is ' +
        '429, and says how long to wait.',
      access: 'public',
      body: signIn,
      maxBodyBytes: MAX_SIGN_IN_BYTES,
      response: user,
      handle: ({ body, request, clientAddress, replyHeaders }) =>
        signInBrowser(body, auth.clientOf(body.email, request.headers, clientAddress()), replyHeaders),
    }),
    defineRoute('post', '/sign-out', {
      summary: "End this browser's sign-in",
      access: 'user',
      handle: async ({ request, replyHeaders }) =>
        setCookies(replyHeaders, await auth.signOut(request.headers)),
    }),
    defineRoute('get', '/me', {
      summary: 'Say who is calling',
      access: 'user',
      response: user,
      handle: (input) => input.user,
    }),
    defineRoute('put', '/me/password', {
      summary: 'Change your password, which signs you out everywhere else',
      description: 'Your API tokens stay as they are.',
      access: 'user',
      body: passwordChange,
      maxBodyBytes: MAX_SIGN_IN_BYTES,
      handle: ({ request, body }) => auth.changePassword(request.headers, body),
    }),
    defineRoute('post', '/password-link/check', {
      summary: 'Say whom a one-time link is for, without using it up',
      access: 'public',
      body: linkToken,
      maxBodyBytes: MAX_SIGN_IN_BYTES,
      response: user,
      handle: ({ body }) => auth.holderOfLink(body.token),
    }),
    defineRoute('post', '/password-link/use', {
      summary: 'Choose a password with a one-time link, and sign in',
      access: 'public',
      body: chosenPassword,
      maxBodyBytes: MAX_SIGN_IN_BYTES,
      response: user,
      async handle({ body: { token, password }, replyHeaders }) {
        const { email } = await auth.choosePassword(token, password);
        return signInBrowser({ email, password }, { proof: 'new password' }, replyHeaders);
      },
    }),
    defineRoute('get', '/sign-in', {
      summary: 'Say how people can sign in besides with a password',
      access: 'public',
      response: signInOptions,
      handle() {
        const { provider } = auth.oidc.configuration.settings();
        return { oidc: provider && { name: provider.name } };
      },
    }),
    defineRoute('post', '/oidc/start', {
      summary: 'Begin a sign-in at the identity provider; the browser then goes to `url`',
      access: 'public',
      body: oidcStart,
      maxBodyBytes: MAX_SIGN_IN_BYTES,
      response: oidcRedirect,
      async handle({ body, request, replyHeaders }) {
        const { url, cookies } = await auth.oidc.signIn.start(body.next, request.headers.get('origin'));
        setCookies(replyHeaders, cookies);
        return { url };
      },
    }),
    defineRoute('get', '/oidc/callback', {
      summary: 'Where the identity provider sends the browser back to',
      access: 'public',
      status: 302,
      async handle({ request, replyHeaders }) {
        const { url, cookies } = await auth.oidc.signIn.finish(request);
        setCookies(replyHeaders, cookies);
        replyHeaders.set('location', url);
      },
    }),
    defineRoute('get', '/oidc', {
      summary: 'Show the identity provider, without its secret',
      access: 'admin',
      response: oidcSettings,
      handle: () => auth.oidc.configuration.settings(),
    }),
    defineRoute('put', '/oidc', {
      summary: 'Set the identity provider, if it answers and knows the client',
      description:
        'Berth reads the discovery document and offers the secret with a made-up code; if that fails, the ' +
        'earlier settings stay. A new issuer or client ID needs the secret again, and forgets all ' +
        'identities, so that emails decide once more.',
      access: 'admin',
      body: oidcChange,
      response: oidcSettings,
      async handle({ user, body }) {
        await auth.oidc.configuration.save(body, user);
        return auth.oidc.configuration.settings();
      },
    }),
    defineRoute('delete', '/oidc', {
      summary: 'Turn single sign-on off',
      access: 'admin',
      handle: ({ user }) => auth.oidc.configuration.remove(user),
    }),
  ];
}
