// Serves the exported web app. Only files listed at start can be named, so no path leads out of the folder.
import { createHash } from 'node:crypto';
import { existsSync, readdirSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join, relative, sep } from 'node:path';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import type { Handler } from 'hono';
import { accepts } from 'hono/accepts';
import { getMimeType } from 'hono/utils/mime';
import { notFound, Refusal } from '@/server/platform/refusal';
import { pagePolicy } from './origin';
import type { Site } from './preview-hosts';

const NOT_FOUND_PAGE = '/404.html';

interface Asset {
  plain: Uint8Array<ArrayBuffer>;
  gzipped: Uint8Array<ArrayBuffer>;
  headers: Record<string, string>;
}

function listFiles(folder: string): Set<string> {
  const entries = existsSync(folder) ? readdirSync(folder, { recursive: true, withFileTypes: true }) : [];
  const files = entries.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name));
  return new Set(files.map((file) => `/${relative(folder, file).replaceAll(sep, '/')}`));
}

function candidatesFor(urlPath: string): string[] {
  // The export has one page, `_`, for every id, with its navigation payloads beside and below it.
  const path = urlPath
    .replaceAll(/%24/g, '$')
    .replace(/^\/(sessions|projects)\/[^/.]+/, '/$1/_')
    .replace(/\/$/, '');
  // A tab or a share is drawn by the page above it.
  const parent = /^(\/admin|\/shared|\/\w+\/_)\/[\w-]+$/.exec(path)?.[1] ?? path;
  return [path, `${parent}.html`, `${path}/index.html`];
}

async function loadAsset(folder: string, path: string, site: Site): Promise<Asset> {
  const plain = await readFile(join(folder, path));
  return {
    plain,
    gzipped: await promisify(gzip)(plain),
    headers: {
      'content-type': getMimeType(path) ?? 'application/octet-stream',
      // Next puts a hash of the content in these files' names.
      'cache-control': path.startsWith('/_next/static/') ? 'public, max-age=31536000, immutable' : 'no-cache',
      etag: `W/"${createHash('sha256').update(plain).digest('base64url')}"`,
      vary: 'Accept-Encoding',
      // A worker takes its policy from its own script, so more than pages need one.
      'content-security-policy': pagePolicy(site, path.endsWith('.html') ? plain.toString() : undefined),
    },
  };
}

export function serveWebApp(folder: string, site: Site): Handler {
  const files = listFiles(folder);
  const loaded = new Map<string, Asset>();

  return async (context) => {
    if (files.size === 0)
      throw new Refusal(503, 'not_built', 'The web app is not built. Run "npm run build".');
    const found = candidatesFor(context.req.path).find((path) => files.has(path));
    const path = found ?? NOT_FOUND_PAGE;
    if (!files.has(path)) throw notFound('page');

    const asset = loaded.get(path) ?? (await loadAsset(folder, path, site));
    loaded.set(path, asset);
    if (found && context.req.header('if-none-match') === asset.headers.etag) {
      return context.body(null, 304, asset.headers);
    }
    const status = found ? 200 : 404;
    const encoding = accepts(context, { header: 'Accept-Encoding', supports: ['gzip'], default: 'identity' });
    return encoding === 'gzip' && asset.gzipped.length < asset.plain.length
      ? context.body(asset.gzipped, status, { ...asset.headers, 'content-encoding': 'gzip' })
      : context.body(asset.plain, status, asset.headers);
  };
}
