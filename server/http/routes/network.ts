import { type NetworkSettings, networkPolicy, networkSettings } from '@/lib/protocol/network';
import { recordAudit } from '@/server/db/audit';
import type { Database } from '@/server/db/database';
import { readPolicy, savePolicy } from '@/server/db/policies';
import { defineRoute, type Route } from '@/server/http/route';
import { Refusal } from '@/server/platform/refusal';
import type { Settings } from '@/server/platform/settings';
import { NETWORK_POLICY, parsePrivateHost } from '@/server/sandbox/network/private-hosts';

export function networkRoutes({
  database,
  network,
}: {
  database: Database;
  network: Settings['network'];
}): Route[] {
  const current = (): NetworkSettings => ({
    ...readPolicy(database, NETWORK_POLICY),
    // The rest of the URL may hold a password.
    proxy: network.httpsProxy && new URL(network.httpsProxy).host,
    noProxy: network.noProxy,
    extraAuthorities: network.extraCaFile !== undefined,
  });

  return [
    defineRoute('get', '/installation/network', {
      summary: "Get the private hosts that sessions may reach, and the server's own proxy",
      access: 'admin',
      response: networkSettings,
      handle: current,
    }),
    defineRoute('put', '/installation/network', {
      summary: 'Name the private hosts that sessions may reach',
      description:
        'An entry is a name, `*.` and a name, an address, or a range such as `10.1.0.0/16`. A name or an ' +
        'address may end in a port. A named host still needs approval or a rule.',
      access: 'admin',
      body: networkPolicy,
      response: networkSettings,
      handle({ user, body }) {
        const privateHosts = [...new Set(body.privateHosts.map((entry) => entry.toLowerCase()))];
        privateHosts.forEach(checkEntry);
        const before = current().privateHosts;
        const changes = [
          { action: 'private-host.added', entries: privateHosts.filter((entry) => !before.includes(entry)) },
          {
            action: 'private-host.removed',
            entries: before.filter((entry) => !privateHosts.includes(entry)),
          },
        ];
        database.transaction(() => {
          savePolicy(database, NETWORK_POLICY, { privateHosts });
          for (const { action, entries } of changes) {
            for (const subject of entries)
              recordAudit(database, { category: 'settings', action, subject, person: user });
          }
        });
        return current();
      },
    }),
  ];
}

function checkEntry(entry: string): void {
  if (parsePrivateHost(entry)) return;
  const forms = 'git.corp.example, *.corp.example, 10.0.0.5:8443 or 10.1.0.0/16';
  throw new Refusal(
    400,
    'invalid_host',
    `${JSON.stringify(entry)} is not a host or a range. Write it like ${forms}.`,
  );
}
