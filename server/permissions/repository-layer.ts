// A repository's own rules. They come from the mirror's default branch, which no agent can write.
import { createHash } from 'node:crypto';
import type { Mode, RuleList } from '@/lib/protocol/permissions';
import type { RepositoryRules } from '@/lib/protocol/rules';
import type { Grant } from '@/lib/protocol/trust';
import type { Layer } from './rules/compile';
import {
  MAX_SETTINGS_BYTES,
  readSettingsFile,
  type SettingsFile,
  unreadableSettingsFile,
} from './settings-file';
import type { ToolCatalogue } from './tool-catalogue';
import type { Offer, Trust } from './trust';

/** The later file's `defaultMode` wins. */
export const SETTINGS_FILES = ['.claude/settings.json', '.claude/settings.local.json'];

export interface Repositories {
  defaultCommit(projectId: string): Promise<string | null>;
  readFile(
    projectId: string,
    commit: string | null,
    path: string,
    maxBytes: number,
  ): Promise<Buffer | undefined>;
  hasEntry(projectId: string, commit: string | null, path: string): Promise<boolean>;
  onFetched(listener: () => void): void;
}

export interface RepositorySettings extends RepositoryRules {
  presumed: NonNullable<SettingsFile['presumed']>;
  defaultMode?: Mode;
  /** For its allow rules and default mode. */
  grants?: Offer;
  /** For going on with what could be read of damaged files. */
  repairs: Offer[];
}

type FoundFile = SettingsFile & { path: string; bytes: Buffer };

export class RepositoryLayer {
  readonly #read = new Map<string, { commit: string | null; settings: RepositorySettings }>();

  constructor(
    private readonly repositories: Repositories,
    private readonly trust: Trust,
    private readonly tools: ToolCatalogue,
  ) {
    trust.addSource(async (projectId) => {
      const { grants, repairs } = await this.settingsOf(projectId);
      return grants ? [...repairs, grants] : repairs;
    });
  }

  /** As written, trusted or not. Git is asked once for each commit. */
  async settingsOf(projectId: string): Promise<RepositorySettings> {
    const commit = await this.repositories.defaultCommit(projectId);
    const known = this.#read.get(projectId);
    if (known?.commit === commit) return known.settings;
    const files = await Promise.all(SETTINGS_FILES.map((path) => this.#find(projectId, commit, path)));
    const settings = joined(files.flat());
    this.#read.set(projectId, { commit, settings });
    return settings;
  }

  /** The part of them that applies. */
  inForce(projectId: string, settings: RepositorySettings): { rules: Layer; defaultMode?: Mode } {
    const { rules, presumed, defaultMode, grants, repairs } = settings;
    const trusted = grants !== undefined && this.trust.holds(projectId, grants);
    const incomplete = repairs.some((offer) => !this.trust.holds(projectId, offer));
    return {
      rules: {
        allow: trusted ? rules.allow : [],
        ask: [...rules.ask, ...presumed.ask],
        deny: [...rules.deny, ...presumed.deny],
        incomplete,
      },
      defaultMode: trusted ? defaultMode : undefined,
    };
  }

  async #find(projectId: string, commit: string | null, path: string): Promise<FoundFile[]> {
    if (!(await this.repositories.hasEntry(projectId, commit, path))) return [];
    const bytes = await this.repositories.readFile(projectId, commit, path, MAX_SETTINGS_BYTES + 1);
    const file = bytes ? readSettingsFile(bytes, this.tools.names) : unreadableSettingsFile();
    return [{ ...file, path, bytes: bytes ?? Buffer.alloc(0) }];
  }
}

const grantsOf = (kind: string, texts: string[]): Grant[] => texts.map((text) => ({ kind, text }));

function joined(files: FoundFile[]): RepositorySettings {
  const all = (list: RuleList): string[] => [...new Set(files.flatMap(({ rules }) => rules[list]))];
  const rules = { allow: all('allow'), ask: all('ask'), deny: all('deny') };
  const defaultMode = files.findLast((file) => file.defaultMode)?.defaultMode;
  const presumed = files.flatMap((file) => file.presumed ?? []);
  const paths = files.map(({ path }) => path);
  // Sorted, so that tidying the file asks for no new trust.
  const grants = [
    ...grantsOf('Default mode', defaultMode ? [defaultMode] : []),
    ...grantsOf('Allow', rules.allow.toSorted()),
  ];
  const offer = { name: 'permissions', title: 'Permission grants', source: paths.join(' and '), grants };
  const repairs = files.filter(({ damaged }) => damaged).map(repairOf);
  return {
    files: paths,
    rules,
    presumed: { ask: presumed.flatMap(({ ask }) => ask), deny: presumed.flatMap(({ deny }) => deny) },
    defaultMode,
    warnings: files.flatMap(({ path, warnings }) => warnings.map((warning) => `${path}: ${warning}`)),
    damaged: repairs.length > 0,
    grants: grants.length > 0 ? offer : undefined,
    repairs,
  };
}

function repairOf({ path, bytes, rules }: FoundFile): Offer {
  return {
    name: `damaged ${path}`,
    title: 'Stop asking for every call, and use only the rules that could be read',
    source: path,
    grants: [
      ...grantsOf('Deny', rules.deny),
      ...grantsOf('Ask', rules.ask),
      // What could not be read may change too.
      { kind: 'File hash', text: createHash('sha256').update(bytes).digest('hex') },
    ],
  };
}
