import { expect, test } from 'vitest';
import { parseGitUrl } from '@/server/projects/remote';
import { placeOn, siteOf } from './sites';

test.each([
  ['github', 'GitHub.com./team/app', 'https://github.com', 'https://api.github.com'],
  ['github', 'https://git.example.com/api/v3', 'https://git.example.com', 'https://git.example.com/api/v3'],
  ['gitlab', 'https://gitlab.com/ada', 'https://gitlab.com', 'https://gitlab.com/api/v4'],
  ['gitlab', 'example.com:443/lab/api/v4/', 'https://example.com/lab', 'https://example.com/lab/api/v4'],
  ['gitea', 'http://git.example:3000/', 'http://git.example:3000', 'http://git.example:3000/api/v1'],
] as const)('%s at %s is %s', (kind, typed, url, apiUrl) => {
  expect(siteOf({ kind, url: typed })).toEqual({ kind, url, apiUrl });
});

test.each(['git@github.com:team/app', 'ssh://git.example', 'https://ada:pw@git.example', 'git.example/?a=b'])(
  "%s is no forge's address",
  (url) => expect(() => siteOf({ kind: 'gitea', url })).toThrow('The address must be like'),
);

const API = 'https://example.com/lab/api/v4';
const OWN = 'https://example.com/lab/team/app.git';

test.each([
  [OWN, API, OWN],
  [OWN, 'https://other.example/api/v4', OWN],
  ['git@example.com:team/app.git', API, OWN],
  ['ssh://git@altssh.example.com:443/team/app', API, OWN],
  ['git@example.com:team/app.git', undefined, undefined],
  ['git@example.com:team/app.git', 'https://example.com/other/api/v4', undefined],
  ['git@notexample.com:team/app.git', API, undefined],
  ['https://other.example/lab/team/app.git', API, undefined],
  ['https://pages.example.com/lab/team/app.git', API, undefined],
  ['https://example.com:8443/lab/team/app.git', API, undefined],
  ['http://example.com/lab/team/app.git', API, undefined],
  ['https://example.com/label/team/app.git', API, undefined],
  ['/srv/team/app', API, undefined],
])('for a project at %s with the API %s, a token for example.com/lab pushes to %s', (gitUrl, apiUrl, url) => {
  const site = siteOf({ kind: 'gitlab', url: 'https://example.com/lab' });
  const place = placeOn(site, parseGitUrl(gitUrl).remote, apiUrl);
  expect([place?.remote.url, place?.repository]).toEqual([url, url && 'team/app']);
});
