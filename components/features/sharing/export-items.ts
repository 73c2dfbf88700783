import { Download, FileWarning, type LucideIcon } from 'lucide-react';
import { api } from '@/components/platform/api';
import { saveAs } from '@/components/platform/workspace/workspace-files';
import type { MenuItem } from '@/components/ui/menu';
import { toastError } from '@/components/ui/toast';
import { messageOf } from '@/lib/protocol/errors';
import { type ExportFormat, exportFormat } from '@/lib/protocol/shares';

const NAMES: Record<ExportFormat, string> = { markdown: 'Markdown', jsonl: 'JSONL' };

/** Fetched first, since a plain link that is refused does not say why. */
async function save(request: Promise<Response>): Promise<void> {
  const answer = await request;
  const name = /filename="(.+)"/.exec(answer.headers.get('content-disposition') ?? '')?.[1];
  saveAs(name ?? 'transcript', await answer.blob());
}

function itemsOf(
  label: string,
  icon: LucideIcon,
  request: (format: ExportFormat) => Promise<Response>,
): MenuItem[] {
  return exportFormat.options.map((format) => ({
    label: `${label} as ${NAMES[format]}`,
    icon,
    onSelect: () =>
      void save(request(format)).catch((error: unknown) => toastError(`Not exported. ${messageOf(error)}`)),
  }));
}

export function sharedExportItems(token: string): MenuItem[] {
  return itemsOf('Export', Download, (format) =>
    api.bytes('/shared/{token}/export', { token, query: { format } }),
  );
}

export function exportItems(id: string): MenuItem[] {
  return itemsOf('Export', Download, (format) =>
    api.bytes('/sessions/{id}/export', { id, query: { format } }),
  );
}

/** For the session's owner and admins. */
export function unredactedExportItems(id: string): MenuItem[] {
  return itemsOf('Export with secrets,', FileWarning, (format) =>
    api.bytes('/sessions/{id}/export', { id, query: { format, redact: 'false' } }),
  );
}
