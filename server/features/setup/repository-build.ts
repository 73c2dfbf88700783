// A dev container's Dockerfile. A build is not sandboxed, so the trust pins every file that it copies, by its git id.
import { posix } from 'node:path';
import dockerignore from '@balena/dockerignore';
import picomatch from 'picomatch';
import type { Grant } from '@/lib/protocol/trust';
import type { MirrorObjects, TreeEntry } from '@/server/projects/mirror-objects';
import { copiedPaths } from '@/server/sandbox/dockerfile';
import type { ContextFile, DockerfileSource } from '@/server/sandbox/image-source';
import type { CommitFiles } from '@/server/session/agent-files/commit-files';
import { Problem } from '@/server/session/agent-files/problem';
import type { BuildRequest } from './compose-file';
import { quoted } from './compose-model';
import { pinOf, readPin, readPinned } from './repository-pins';

export const COPIES = 'Copies';
const MAX_DOCKERFILE_CHARS = 65_536;
const MAX_PINS = 200;
const MAX_CONTEXT_FILES = 10_000;
const MAX_CONTEXT_BYTES = 100 * 1024 * 1024;
const IGNORE_FILE = '.dockerignore';

export type Build = Omit<DockerfileSource, 'network' | 'limits'>;

export async function buildGrants(
  files: CommitFiles,
  { dockerfile: path, context, args, target }: BuildRequest,
): Promise<Grant[]> {
  const {
    files: [file],
    warnings,
  } = await files.read([path]);
  if (!file) throw new Problem(warnings[0] ?? `The default branch has no file ${quoted(path)}.`);
  if (file.text.length > MAX_DOCKERFILE_CHARS) throw new Problem(`${quoted(path)} is over 64 KB.`);
  if (!(await files.isFolder(context)))
    throw new Problem(`Its context, ${quoted(context)}, is no folder of the repository.`);
  const patterns = copiedPaths(file.text);
  const pins = new Set<string>();
  let room = MAX_PINS;

  async function pin(found: string, [next, ...rest]: string[]): Promise<void> {
    if (room-- <= 0) throw new Problem(`It copies from over ${MAX_PINS} places.`);
    const entry = await files.locate(posix.join(context, found));
    if (entry === 'broken')
      throw new Problem(`${quoted(found)} is a symlink that leads to nothing in the repository.`);
    if (!entry) return;
    if (next === undefined) {
      pins.add(pinOf({ ...entry, path: found }));
    } else if (entry.kind === 'folder') {
      const fits = picomatch(next, { dot: true, nobrace: true, noextglob: true, nonegate: true });
      for (const inner of await files.objects.list(entry.id))
        if (fits(inner.path)) await pin(posix.join(found, inner.path), rest);
    }
  }
  for (const pattern of patterns.length > 0 ? [IGNORE_FILE, ...patterns] : []) {
    const inside = posix.resolve('/', pattern).slice(1);
    const segments = inside.split('/');
    const glob = segments.findIndex((segment) => /[*?[]/.test(segment));
    if (glob >= 0 && inside.split('*').length > 5)
      throw new Problem(`${quoted(pattern)} has too many wildcards.`);
    await (glob < 0 ? pin(inside || '.', []) : pin(segments.slice(0, glob).join('/'), segments.slice(glob)));
  }
  return [
    { kind: 'Dockerfile', text: file.text },
    ...(target ? [{ kind: 'Target', text: target }] : []),
    ...Object.entries(args)
      .map(([name, value]) => ({ kind: 'Argument', text: `${name}=${value}` }))
      .sort(byText),
    ...[...pins].map((text) => ({ kind: COPIES, text })).sort(byText),
  ];
}

const byText = (one: Grant, other: Grant): number => (one.text < other.text ? -1 : 1);

/** The build that these grants show, whatever the default branch holds by now. */
export function buildOf(objects: MirrorObjects, grants: Grant[]): Build {
  const texts = (wanted: string): string[] =>
    grants.filter(({ kind }) => kind === wanted).map(({ text }) => text);
  const args = texts('Argument').map((text): [string, string] => [
    text.slice(0, text.indexOf('=')),
    text.slice(text.indexOf('=') + 1),
  ]);
  const pins = texts(COPIES);
  return {
    dockerfile: texts('Dockerfile').join(''),
    target: texts('Target')[0],
    args: Object.fromEntries(args),
    context: { key: pins.join('\n'), load: () => loadContext(objects, pins) },
  };
}

async function loadContext(objects: MirrorObjects, pins: string[]): Promise<ContextFile[]> {
  const entries = new Map<string, TreeEntry>();
  for (const pinned of pins.map(readPin)) {
    if (pinned.kind === 'file') entries.set(pinned.path, pinned);
    else
      for (const entry of await objects.list(pinned.id, true))
        entries.set(posix.join(pinned.path, entry.path), entry);
  }
  const ignoreFile = entries.get(IGNORE_FILE);
  const rules =
    ignoreFile && ignoreFile.bytes <= MAX_DOCKERFILE_CHARS ? await readPinned(objects, [ignoreFile]) : [];
  const ignored = dockerignore({ ignorecase: false }).add(rules.join('').replace(/^\uFEFF/, ''));
  const kept = [...entries].filter(([path]) => !ignored.ignores(path));
  if (
    kept.length > MAX_CONTEXT_FILES ||
    kept.reduce((sum, [, { bytes }]) => sum + bytes, 0) > MAX_CONTEXT_BYTES
  )
    throw new Problem('It copies over 10,000 files or 100 MB. Copy less, or list the rest in .dockerignore');
  const contents = await readPinned(
    objects,
    kept.map(([, entry]) => entry),
  );
  return kept.map(([path, { kind, executable }], index) => ({
    path,
    kind: kind === 'link' ? 'link' : executable ? 'executable' : 'file',
    content: contents[index] ?? Buffer.of(),
  }));
}
