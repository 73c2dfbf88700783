// A repository's pull-request templates, from the places where its forge looks.
import { parse } from 'yaml';
import { z } from 'zod';
import type { ForgeKind } from '@/lib/protocol/forge';
import { MAX_DESCRIPTION_CHARS, type Template } from '@/lib/protocol/publishing';
import { headOf } from '@/lib/text/cut';
import { decodeText } from '@/server/platform/encoding';
import type { MirrorObjects, TreeEntry } from '@/server/projects/mirror-objects';

export interface Repository {
  objects: MirrorObjects;
  /** Follows symlinks. */
  readFile(path: string): Promise<Buffer | undefined>;
}

const NAME = 'pull_request_template';
const GITHUB_FOLDERS = ['.github', '', 'docs'];
const MAX_TEMPLATES = 30;

/** Folders, the first of which wins, and the name of the file there that the forge uses unasked. Case does not count. */
const PLACES: Record<ForgeKind, { folders: string[]; usual: RegExp; choices: string[] }> = {
  github: {
    folders: GITHUB_FOLDERS,
    usual: /^pull_request_template(\.(md|markdown|txt))?$/i,
    choices: GITHUB_FOLDERS.map((folder) => `${folder}/${NAME}`),
  },
  gitlab: {
    folders: ['.gitlab/merge_request_templates'],
    usual: /^default\.md$/i,
    choices: ['.gitlab/merge_request_templates'],
  },
  gitea: {
    folders: ['', '.forgejo', '.gitea', '.github', 'docs'],
    usual: /^pull_request_template\.(md|ya?ml)$/i,
    choices: [],
  },
};

const form = z.object({
  body: z.array(
    z.object({
      type: z.string(),
      attributes: z
        .object({
          label: z.coerce.string(),
          value: z.coerce.string(),
          options: z.array(z.unknown()),
        })
        .partial()
        .default({}),
    }),
  ),
});
const box = z.object({ label: z.coerce.string() });

/** Gitea ignores a form that it cannot read. */
function fieldsOf(text: string): z.infer<typeof form>['body'] {
  try {
    return form.parse(parse(text, { logLevel: 'error' })).body;
  } catch {
    return [];
  }
}

/** Gitea's forms have fields, each of which becomes a heading. */
function formAsMarkdown(text: string): string {
  return fieldsOf(text)
    .flatMap(({ type, attributes: { label, value, options = [] } }) => {
      if (!label) return [];
      const boxes = options.flatMap((option) => box.safeParse(option).data ?? []);
      const filling = type === 'checkboxes' ? boxes.map((one) => `- [ ] ${one.label}`).join('\n') : value;
      return filling ? [`### ${label}`, filling.trim()] : `### ${label}`;
    })
    .join('\n\n');
}

function markdownOf(kind: ForgeKind, path: string, bytes: Buffer): string {
  const text = decodeText(bytes).replaceAll(/\r\n?/g, '\n').replaceAll('\0', '');
  if (/\.ya?ml$/i.test(path)) return formAsMarkdown(text);
  return kind === 'gitea' ? text.replace(/^---+[ \t]*\n(?:[^]*?\n)?---+[ \t]*(\n|$)/, '') : text;
}

/** The usual one comes first, if there is one. */
export async function templatesIn(
  repository: Repository,
  commit: string,
  kind: ForgeKind,
): Promise<Template[]> {
  const { folders, usual, choices } = PLACES[kind];
  const root = await repository.objects.list(commit);
  async function filesIn(folder: string): Promise<{ name: string; path: string }[]> {
    let [entries, above]: [TreeEntry[], string] = [root, ''];
    for (const name of folder.split('/').filter(Boolean)) {
      const next = entries.find((entry) => entry.kind === 'folder' && entry.path.toLowerCase() === name);
      if (!next) return [];
      [entries, above] = [await repository.objects.list(next.id), `${above}${next.path}/`];
    }
    return entries.flatMap(({ kind: type, path }) =>
      type === 'folder' ? [] : { name: path, path: above + path },
    );
  }

  const [first] = (await Promise.all(folders.map(filesIn))).flat().filter(({ name }) => usual.test(name));
  const others = (await Promise.all(choices.map(filesIn)))
    .flat()
    .filter(({ name, path }) => /\.md$/i.test(name) && path !== first?.path);
  const templates: Template[] = [];
  for (const { path } of [...(first ? [first] : []), ...others].slice(0, MAX_TEMPLATES)) {
    const bytes = await repository.readFile(path);
    const text = bytes && headOf(markdownOf(kind, path, bytes).trim(), MAX_DESCRIPTION_CHARS);
    if (text) templates.push({ path, text, usual: path === first?.path });
  }
  return templates;
}
