import type { Author } from '@/lib/protocol/accounts';
import { MIN_SECRET_CHARS, type Variable, type VariableDraft } from '@/lib/protocol/variables';
import { cutLine } from '@/lib/text/cut';
import { recordAudit } from '@/server/db/audit';
import { deleteVariable, saveVariable } from '@/server/db/project-variables';
import type { Core } from '@/server/feature';
import { warnOnce } from '@/server/log/warn-once';
import { notFound, Refusal } from '@/server/platform/refusal';
import { SecretMask } from '@/server/secrets/mask';
import { keepingFormerSecrets, openVariables, secretsToMask } from '@/server/secrets/stored-secrets';
import type { Contribution } from '@/server/session/contribution';
import type { AgentPlace, Extension } from '@/server/session/extension';
import type { Session } from '@/server/session/session';
import { RESERVED_VARIABLE } from './chosen-services';
import type { ProjectSetups } from './project-setups';

const MAX_VARIABLES = 100;
/** Linux refuses to start a program whose environment is much larger. */
const MAX_TOTAL_BYTES = 256 * 1024;

interface Opened {
  variables: Variable[];
  secrets: SecretMask;
}

/** A project's environment variables. It sets them for commands, and has the secret ones masked, with local MCP servers' secrets. */
export class Variables implements Extension {
  readonly name = 'variables';
  readonly stage = 'secrets';
  readonly needsTrust = true;
  readonly #opened = new Map<string, Opened>();

  constructor(
    private readonly stores: Pick<Core, 'database' | 'vault'>,
    private readonly setups: ProjectSetups,
  ) {}

  list(projectId: string): Variable[] {
    return this.#of(projectId).variables.map((one) => (one.secret ? { ...one, value: undefined } : one));
  }

  save(projectId: string, name: string, { value, secret }: VariableDraft, person: Author): void {
    const others = this.#of(projectId).variables.filter((other) => other.name !== name);
    const fault = faultOf(name, { value, secret }, others);
    if (fault) throw new Refusal(400, 'invalid_variable', fault);
    const { database, vault } = this.stores;
    this.#change('variable.set', projectId, name, person, () =>
      saveVariable(database, { projectId, name, secret, value: secret ? vault.seal(value) : value }),
    );
  }

  remove(projectId: string, name: string, person: Author): void {
    this.#change('variable.removed', projectId, name, person, () => {
      if (!deleteVariable(this.stores.database, projectId, name)) throw notFound('variable');
    });
  }

  /** Call it when an admin has changed an MCP server. */
  reopen(): void {
    this.#opened.clear();
  }

  maskOf(projectId: string): SecretMask {
    return this.#of(projectId).secrets;
  }

  attach({ row: { projectId }, log }: Session): undefined {
    log.mask.secrets = () => this.maskOf(projectId);
  }

  environment({ row, log }: Session): Promise<Record<string, string>> {
    const { variables } = this.#of(row.projectId);
    const faults = variables.flatMap(({ name, fault }) => (fault ? [`${name} is not set. ${fault}`] : []));
    warnOnce(this.stores.database, log, faults);
    return this.ofProject(row.projectId);
  }

  /** The project's own win over its dev container's. */
  async ofProject(projectId: string): Promise<Record<string, string>> {
    const { env } = (await this.setups.of(projectId)).inForce;
    return { ...env, ...Object.fromEntries(valuesOf(this.#of(projectId).variables)) };
  }

  contribute({ session }: AgentPlace): Contribution {
    return {
      // The log would mask it too, but only after it has been cut.
      afterCall(_call, result) {
        const { content } = result;
        if (typeof content !== 'string') return result;
        return { ...result, content: session.log.mask.secrets().mask(content) };
      },
    };
  }

  #of(projectId: string): Opened {
    const known = this.#opened.get(projectId);
    if (known) return known;
    const variables = openVariables(this.stores, projectId);
    const secrets = new SecretMask(secretsToMask(this.stores, projectId));
    this.#opened.set(projectId, { variables, secrets });
    return { variables, secrets };
  }

  #change(action: string, projectId: string, subject: string, person: Author, write: () => void): void {
    const { database } = this.stores;
    keepingFormerSecrets(this.stores, [projectId], () => {
      write();
      recordAudit(database, { category: 'settings', action, subject, person, projectId });
    });
    this.#opened.delete(projectId);
  }
}

function valuesOf(variables: Pick<Variable, 'name' | 'value'>[]): [string, string][] {
  return variables.flatMap(({ name, value }): [string, string][] =>
    value === undefined ? [] : [[name, value]],
  );
}

function faultOf(name: string, { value, secret }: VariableDraft, others: Variable[]): string | undefined {
  if (!/^[A-Za-z_]\w{0,99}$/.test(name))
    return `${JSON.stringify(cutLine(name, 100))} cannot name a variable. Use up to 100 letters, digits and underscores, and no digit first.`;
  if (RESERVED_VARIABLE.test(name)) return `Berth sets ${name} itself.`;
  if (value.includes('\0')) return `The value of ${name} cannot hold a NUL character.`;
  if (secret && value.trim().length < MIN_SECRET_CHARS)
    return `A secret needs at least ${MIN_SECRET_CHARS} characters. Masking a shorter one would hide ordinary text. If ${name} is no secret, save it with \`secret\` off.`;
  if (others.length >= MAX_VARIABLES) return `A project can have ${MAX_VARIABLES} variables at most.`;
  const bytes = Buffer.byteLength(value + others.map((other) => other.value).join(''));
  return bytes > MAX_TOTAL_BYTES ? "A project's variables can hold 256 KB in all." : undefined;
}
