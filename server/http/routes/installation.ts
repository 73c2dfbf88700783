import { health, installation, modelSettings, modelStatus } from '@/lib/protocol/installation';
import { defineRoute, type Route } from '@/server/http/route';
import type { Models } from '@/server/model/models';
import { packageVersion } from '@/server/platform/package-files';
import { Refusal } from '@/server/platform/refusal';
import type { Sandboxes } from '@/server/sandbox/sandboxes';

interface Dependencies {
  models: Models;
  sandboxes: Pick<Sandboxes, 'status'>;
}

export function installationRoutes({ models: { endpoints }, sandboxes }: Dependencies): Route[] {
  const version = packageVersion();
  return [
    defineRoute('get', '/health', {
      summary: 'Check that sessions can run; 503 until they can',
      access: 'public',
      response: health,
      handle() {
        // Anyone may ask, so the details, which can name hosts and paths, stay in /installation.
        const { name, phase } = sandboxes.status;
        if (phase === 'preparing') {
          throw new Refusal(503, 'sandbox_preparing', `The ${name} sandbox is still being prepared.`);
        }
        if (phase === 'failed') {
          throw new Refusal(503, 'sandbox_failed', `The ${name} sandbox cannot start. Sign in to see why.`);
        }
        return { ok: true, sandbox: name };
      },
    }),
    defineRoute('get', '/installation', {
      summary: 'Get the version, the sandbox back end and the default model',
      access: 'user',
      response: installation,
      handle: () => ({ version, sandbox: sandboxes.status, model: endpoints.status() }),
    }),
    defineRoute('put', '/installation/model', {
      summary: "Set the default endpoint's key, base URL or model",
      access: 'admin',
      body: modelSettings,
      response: modelStatus,
      handle({ user, body }) {
        endpoints.change(endpoints.defaultId, body, user);
        return endpoints.status();
      },
    }),
  ];
}
