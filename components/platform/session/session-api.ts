import { api, ApiError, apiUrl, hasStatus } from '@/components/platform/api';
import type { AttachedImage } from '@/lib/protocol/attachments';
import { MAIN_AGENT } from '@/lib/protocol/events';
import type { NewMessage, SessionState } from '@/lib/protocol/sessions';
import type { Teammate } from '@/lib/protocol/team';
import { headOf } from '@/lib/text/cut';
import { type LoggedPage, loggedPage } from './session-frames';

const ANSWER_LIMIT_MS = 30_000;

export type SessionApi = {
  /** Whose events it reads, and whom it writes to. */
  agentId: string;
  state(): Promise<SessionState>;
  eventsBefore(seq: number): Promise<LoggedPage>;
  postMessage(message: NewMessage): Promise<void>;
  uploadImage(name: string, bytes: Blob, signal: AbortSignal): Promise<AttachedImage>;
  interrupt(): Promise<void>;
  streamPath(after: number): string;
};

export function sessionApi(id: string, teammate?: Pick<Teammate, 'id' | 'name'>): SessionApi {
  return {
    agentId: teammate?.id ?? MAIN_AGENT,
    state: () => inTime(api.get('/sessions/{id}', { id })),
    eventsBefore: async (before) =>
      loggedPage.parse(
        await api.get('/sessions/{id}/events', { id, query: { before, agentId: teammate?.id } }),
      ),
    async postMessage(body) {
      await inTime(
        teammate
          ? api.post('/sessions/{id}/teammates/{name}/messages', { id, name: teammate.name, body })
          : api.post('/sessions/{id}/messages', { id, body }),
      );
    },
    uploadImage: (name, body, signal) =>
      api.post('/sessions/{id}/images', {
        id,
        query: { name: headOf(name, 255) || undefined },
        body,
        signal,
      }),
    async interrupt() {
      await inTime(api.post('/sessions/{id}/interrupt', { id }));
    },
    streamPath: (after) => apiUrl('/sessions/{id}/stream', { id, query: { after: String(after) } }),
  };
}

/** Only Berth's own answer counts: a proxy in front of a stopped server may say 404 too. */
export function isGone(error: unknown): boolean {
  return hasStatus(error, 403, 404) && isRefusal(error);
}

/** Whether Berth turned the request down for good. After a 401 it can be sent again, once signed in. */
export function isRefusal(error: unknown): boolean {
  if (!(error instanceof ApiError) || [401, 408, 429].includes(error.status)) return false;
  if (error.code === 'unexpected_answer') return error.status === 413;
  return error.status >= 400 && error.status < 500;
}

/** Whether Berth is there, and failed at this very request. */
export function isFault(error: unknown): boolean {
  return (
    error instanceof ApiError &&
    error.status >= 500 &&
    !['unexpected_answer', 'stopping'].includes(error.code)
  );
}

/** A request on a connection that died silently would hang for minutes. These are all safe to repeat. */
function inTime<T>(request: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(
      () => reject(new ApiError(0, 'timeout', 'Berth did not answer.')),
      ANSWER_LIMIT_MS,
    );
    void request.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
