import { createHmac } from 'node:crypto';
import { createRequire } from 'node:module';
import { expect, test } from 'vitest';
import { isSignedBy, readEvent, withoutQuickActions } from './client';

const PUBLISHED = createRequire(import.meta.url)('@octokit/webhooks-examples');
const hmac = (body) => createHmac('sha256', 'secret').update(body).digest('hex');
const fromGithub = (name, body) =>
  readEvent('github', Buffer.from(body), new Headers({ 'x-github-event': name }));

test.each([
  ['pull_request', 'pull', ['target', 'commit', 'branch', 'updatedAt']],
  ['pull_request_review', 'review', ['target']],
  ['pull_request_review_comment', 'review', ['target']],
  ['pull_request_review_thread', 'review', ['target']],
  ['issues', /^(issue|pull)$/, ['target', 'action']],
  ['issue_comment', 'comment', ['target']],
  ['check_run', 'check', ['commit']],
  ['status', 'check', ['commit']],
  ['push', 'push', ['branch']],
  ['ping', 'ping', []],
  ['star', 'other', []],
])("each of GitHub's published examples of %s is read, as JSON and as a form", (name, kind, fields) => {
  const { examples } = PUBLISHED.find((one) => one.name === name);
  expect(examples.length).toBeGreaterThan(0);
  for (const example of examples) {
    const event = fromGithub(name, JSON.stringify(example));
    expect(event).toMatchObject({
      kind: expect.stringMatching(kind),
      repository: example.repository?.full_name,
    });
    expect(fields.filter((field) => !event[field])).toEqual([]);
    expect(fromGithub(name, new URLSearchParams({ payload: JSON.stringify(example) }).toString())).toEqual(
      event,
    );
  }
});

test.each([
  ['{"action":', 'it is not JSON'],
  ['[]', 'its body does not fit'],
  ['{"pull_request":{"number":-1}}', 'pull_request.number does not fit'],
])('the delivery %s is refused with its cause', (body, cause) => {
  expect(() => fromGithub('pull_request', body)).toThrow(
    expect.objectContaining({ status: 400, message: expect.stringContaining(cause) }),
  );
});

test.each([
  ['github', '{}', 'x-hub-signature-256', `sha256=${hmac('{}')}`],
  ['github', 'payload=%7B%7D', 'x-hub-signature-256', `sha256=${hmac('payload=%7B%7D')}`],
  ['gitea', '{}', 'x-forgejo-signature', hmac('{}')],
  ['gitea', 'payload=%7B%7D', 'x-gitea-signature', hmac('{}')],
  ['gitlab', '{}', 'x-gitlab-token', 'secret'],
])('%s signs %s in %s, and nothing near that passes', (kind, body, name, value) => {
  const passes = (secret, headers) => isSignedBy(kind, secret, Buffer.from(body), new Headers(headers));
  expect(passes('secret', { [name]: value })).toBe(true);
  const near = [
    passes('other', { [name]: value }),
    passes('secret', { [name]: value.slice(0, -1) }),
    passes('secret', {}),
    passes('', {}),
  ];
  expect(near).toEqual([false, false, false, false]);
});

test('only what GitLab could take for a quick action is escaped, and only once', () => {
  const escaped = withoutQuickActions('/merge\r\n /label ~x\n/usr/bin/env\na /close\n    /code');
  expect(escaped).toBe('\\/merge\n \\/label ~x\n/usr/bin/env\na /close\n    /code');
  expect(withoutQuickActions(escaped)).toBe(escaped);
});
