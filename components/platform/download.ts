import { toastError } from '@/components/ui/toast';
import type { WorkspaceFiles } from './workspace/workspace-files';
import { nameOf } from './workspace/workspace-paths';

const URL_LIFE_MS = 60_000;

export function saveAs(name: string, bytes: Blob): void {
  const href = URL.createObjectURL(bytes);
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), URL_LIFE_MS);
}

/** Fetches the file first, since a plain link that fails does not say why. */
export function download(files: WorkspaceFiles, path: string): void {
  files.bytes(path).then((bytes) => saveAs(nameOf(path), bytes), toastError);
}
