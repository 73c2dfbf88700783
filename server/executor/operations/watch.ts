import { once } from 'node:events';
import { type FSWatcher, statSync, watch } from 'node:fs';
import { basename, join } from 'node:path';
import { watchFolders } from '@/lib/executor/watch';
import { namesIn } from '@/server/executor/files/real-path';
import { DRAFT_PREFIX } from '@/server/executor/files/save';
import { type Handler, handle } from '@/server/executor/handler';

const BATCH_MS = 40;
const BATCH_PATHS = 1000;
const RENEW_MS = 1000;

export const watchHandler: Handler = handle(watchFolders, async ({ folders }, call) => {
  const changed = new Set<string>();
  let batch: NodeJS.Timeout | undefined;

  const note = (path: string): void => {
    changed.add(path);
    batch ??= setTimeout(flush, BATCH_MS);
  };
  const watches = [...new Set(folders)].map((folder) => new FolderWatch(folder, note));
  const renew = (): void => watches.forEach((watch) => watch.renew());

  function flush(): void {
    renew();
    const paths = [...changed];
    changed.clear();
    batch = undefined;
    for (let start = 0; start < paths.length; start += BATCH_PATHS) {
      call.progress({ paths: paths.slice(start, start + BATCH_PATHS) });
    }
  }

  const renewal = setInterval(renew, RENEW_MS);
  call.progress({ paths: [] });
  if (!call.signal.aborted) await once(call.signal, 'abort');
  clearInterval(renewal);
  clearTimeout(batch);
  for (const watch of watches) watch.close();
  return {};
});

/** Watches whichever folder is at a path. The kernel's watch is tied to one folder, and dies with it. */
class FolderWatch {
  private watcher: FSWatcher | undefined;
  private identity: string | undefined;

  constructor(
    private readonly folder: string,
    private readonly onChange: (path: string) => void,
  ) {
    this.attach();
  }

  /** Follows a folder that has come, gone or been replaced, and reports what it holds now. */
  renew(): void {
    const before = this.identity;
    if (this.watcher && identityOf(this.folder) === before) return;
    this.attach();
    if (this.identity === before && !this.watcher) return;
    this.onChange(this.folder);
    for (const name of namesIn(this.folder)) this.onChange(join(this.folder, name));
  }

  close(): void {
    this.watcher?.close();
    this.watcher = undefined;
  }

  private attach(): void {
    this.close();
    this.identity = identityOf(this.folder);
    try {
      this.watcher = watch(this.folder, (event, name) => this.notice(event, name ?? ''));
      this.watcher.on('error', () => this.close());
    } catch {
      // The folder is missing, or the system is out of watches. `renew` tries again.
    }
  }

  private notice(event: string, name: string): void {
    if (name.startsWith(DRAFT_PREFIX)) return;
    this.onChange(join(this.folder, name));
    // The folder's own deletion comes under its own name, and its successor may get the same inode.
    if (event === 'rename' && name === basename(this.folder)) this.close();
  }
}

function identityOf(folder: string): string | undefined {
  try {
    const { dev, ino } = statSync(folder);
    return `${dev}:${ino}`;
  } catch {
    return undefined;
  }
}
