// What each release left behind for later versions to prove themselves on.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import type { SeenRequest } from '@/e2e/model/seen-request';
import type { SessionEvent } from '@/lib/protocol/events';
import { packageFile } from '@/server/platform/package-files';
import type { ApiDocument } from './api-promises';

export const RELEASES = packageFile('e2e', 'upgrades', 'releases');
export const FILES = {
  data: 'data.tar.gz',
  backup: 'backup.tar.gz',
  facts: 'facts.json.gz',
  api: 'openapi.json.gz',
};

/** What the release itself said of its data folder. The secrets were made up for it. */
export interface Facts {
  sessions: Record<string, { id: string; events: SessionEvent[]; history: unknown[] }>;
  /** By path. */
  answers: Record<string, unknown>;
  account: { email: string; password: string; token: string };
  secret: string;
}

export interface Release {
  version: string;
  facts: Facts;
  api: ApiDocument;
  backup: string;
  /** Makes `data` in this folder. */
  unpackInto(folder: string): void;
}

export function releases(): Release[] {
  return readdirSync(RELEASES).map((version) => {
    const path = (file: string): string => join(RELEASES, version, file);
    const text = (file: string): string => gunzipSync(readFileSync(path(file))).toString();
    return {
      version,
      facts: JSON.parse(text(FILES.facts)),
      api: JSON.parse(text(FILES.api)),
      backup: path(FILES.backup),
      unpackInto: (folder) =>
        void execFileSync('tar', ['-xzf', path(FILES.data), '--no-same-owner', '-C', folder]),
    };
  });
}

/** A request's blocks, without what may rightly differ later: cache marks, and thinking from another endpoint. */
export function historyOf({ body }: SeenRequest): unknown[] {
  const blocks = body.messages.flatMap(({ content }) => content.filter(({ type }) => type !== 'thinking'));
  return JSON.parse(
    JSON.stringify(blocks, (key, value: unknown) => (key === 'cache_control' ? undefined : value)),
  );
}
