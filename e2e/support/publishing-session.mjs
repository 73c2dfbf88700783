// A session as the tests of publishing drive it. They read its answers loosely, so it has no types.
import { expect } from 'vitest';
import { agentShell } from './agent-shell';

/** Gives the body, or the status with the error. */
export async function ask(api, ...request) {
  const response = await api.request(...request);
  const body = response.status === 204 ? {} : await response.json();
  return response.ok ? body : { status: response.status, ...body.error };
}

export async function publishingSession(model, api, projectId, options = {}) {
  const id = await api.createSession(projectId, options);
  const shell = agentShell(api, model, id);
  const at = (path) => `/sessions/${id}${path}`;
  return {
    id,
    projectId,
    branch: (await api.session(id)).branch,
    run: (command) => shell.run(command),
    read: (path) => api.readFile(id, path),
    write: (path, text) =>
      api.request('PUT', at(`/file?path=${encodeURIComponent(path)}`), Buffer.from(text)),
    state: (query = '') => ask(api, 'GET', at(`/publish${query}`)),
    post: (path, body = {}) => ask(api, 'POST', at(path), body),
    download: (format) => api.request('GET', at(`/publish/download?format=${format}`)),
    notices: async () =>
      (await api.events(id))
        .flatMap((event) => (event.type === 'notice.posted' ? [event.text] : []))
        .join('\n'),
    async commit(files, message = 'Work') {
      for (const [path, text] of Object.entries(files)) await this.write(path, text);
      const state = await this.post('/publish/commit', { message });
      expect(state).toMatchObject({ uncommitted: 0 });
      return state;
    },
  };
}
