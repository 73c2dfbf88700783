import { z } from 'zod';
import type { User } from '@/lib/protocol/accounts';
import { type OidcChange, type OidcProvider, oidcProvider, type OidcSettings } from '@/lib/protocol/oidc';
import { recordAudit } from '@/server/db/audit';
import type { Database } from '@/server/db/database';
import { readPolicy, savePolicy } from '@/server/db/policies';
import { forgetOidcIdentities } from '@/server/db/sign-ins';
import { Refusal } from '@/server/platform/refusal';
import type { Vault } from '@/server/platform/vault';
import { checkClient, type Client, clientAuthentication, discover } from './provider-check';

const stored = oidcProvider.extend({ sealedSecret: z.string(), authentication: clientAuthentication });
type Stored = z.infer<typeof stored>;

const topic = { topic: 'oidc', schema: z.object({ provider: stored.nullable().default(null) }) };

export type OidcClient = OidcProvider & Client & Pick<Stored, 'authentication'>;

/** The one identity provider that admins may set. Its secret goes to the provider and nowhere else. */
export class OidcConfiguration {
  readonly #redirectUri: string;

  constructor(
    private readonly database: Database,
    private readonly vault: Vault,
    publicUrl: string,
  ) {
    this.#redirectUri = `${publicUrl}/api/v1/oidc/callback`;
  }

  get #stored(): Stored | null {
    return readPolicy(this.database, topic).provider;
  }

  settings(): OidcSettings {
    return { redirectUri: this.#redirectUri, provider: oidcProvider.nullable().parse(this.#stored) };
  }

  client(): OidcClient | undefined {
    const provider = this.#stored;
    if (!provider) return undefined;
    return {
      ...provider,
      clientSecret: this.vault.open(provider.sealedSecret),
      redirectUri: this.#redirectUri,
    };
  }

  /** Saves nothing unless the provider answers and knows the client. */
  async save({ clientSecret: given, ...wanted }: OidcChange, admin: User): Promise<void> {
    const found = await discover(wanted.issuer);
    const provider = { ...wanted, issuer: found.issuer };
    const clientSecret = given ?? this.#keptSecret(provider);
    const authentication = await checkClient(found, {
      ...provider,
      clientSecret,
      redirectUri: this.#redirectUri,
    });
    this.#replace({ ...provider, authentication, sealedSecret: this.vault.seal(clientSecret) }, admin);
  }

  remove(admin: User): void {
    if (this.#stored) this.#replace(null, admin);
  }

  /** Sent to a new issuer, the stored secret could be read by whoever runs that. */
  #keptSecret(provider: OidcProvider): string {
    const client = this.client();
    if (client && isSameClient(client, provider)) return client.clientSecret;
    throw new Refusal(400, 'secret_needed', 'A new issuer or client ID needs its client secret.');
  }

  #replace(provider: Stored | null, person: User): void {
    const { database } = this;
    const before = this.#stored;
    database.transaction(() => {
      // A provider may give each client its own names for people, and another provider may reuse them.
      if (!before || !provider || !isSameClient(before, provider)) forgetOidcIdentities(database);
      savePolicy(database, topic, { provider });
      recordAudit(database, {
        category: 'settings',
        action: provider ? 'oidc.saved' : 'oidc.removed',
        subject: (provider ?? before)?.issuer ?? '',
        person,
        details: this.settings().provider ?? undefined,
      });
    });
  }
}

function isSameClient(one: OidcProvider, other: OidcProvider): boolean {
  return one.issuer === other.issuer && one.clientId === other.clientId;
}
