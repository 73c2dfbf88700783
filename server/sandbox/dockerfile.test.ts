import { expect, test } from 'vitest';
import { baseImages, copiedPaths } from './dockerfile';
import { placeOf, registryNamed } from './image-name';

const DOCKERFILE = `ARG REGISTRY=registry.example TAG="1"
ARG NAME=\${REGISTRY}/tools
from --platform=linux/amd64 \\
  # A comment
  \${NAME}:\${TAG:-2} AS Tools
ARG TAG=9
FROM scratch
FROM tools
COPY --from=0 /a /a
COPY --chown=1 --from=other:3 /b /b
ONBUILD COPY --from="later" /c /c
COPY package*.json scripts/ /app/
ADD ["a b.txt", "https://example.com/c", "/"]`;

test('a Dockerfile names its images in FROM and COPY, and its files in COPY and ADD', () => {
  expect(baseImages(DOCKERFILE, { TAG: '7' })).toEqual(['registry.example/tools:7', 'other:3', 'later']);
  expect(baseImages('# escape=`\nFROM `\n  node:24', {})).toEqual(['node:24']);
  expect(copiedPaths(DOCKERFILE)).toEqual(['package*.json', 'scripts/', 'a b.txt']);
  expect(copiedPaths('COPY $FOLDER /')).toEqual(['.']);
});

test('every way of writing an image leads to one repository and one login', () => {
  const names = [
    'redis',
    'redis:7',
    'library/redis',
    'index.docker.io/redis',
    `docker.io/library/redis@sha256:${'0'.repeat(64)}`,
  ];
  expect(new Set(names.map((name) => placeOf(name).repository))).toEqual(
    new Set(['docker.io/library/redis']),
  );
  expect(placeOf('Host.example:5000/a/b:1')).toEqual({
    registry: 'host.example:5000',
    repository: 'host.example:5000/a/b',
  });
  expect(['https://index.docker.io/v1/', 'ghcr.io', 'ghcr.io/team', 'team'].map(registryNamed)).toEqual([
    'docker.io',
    'ghcr.io',
    undefined,
    undefined,
  ]);
});
