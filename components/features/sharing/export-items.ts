import { Download, FileWarning } from 'lucide-react';
import { API_ROOT, withQuery } from '@/components/platform/api';
import type { MenuItem } from '@/components/ui/menu';
import { type ExportFormat, exportFormat } from '@/lib/protocol/shares';

const NAMES: Record<ExportFormat, string> = { markdown: 'Markdown', jsonl: 'JSONL' };

function download(base: string, query: Record<string, string>): void {
  const href = withQuery(`${API_ROOT}${base}/export`, query);
  Object.assign(document.createElement('a'), { href, download: '' }).click();
}

/** `base` is the API's path of a session or of a share. */
export function exportItems(base: string): MenuItem[] {
  return exportFormat.options.map((format) => ({
    label: `Export as ${NAMES[format]}`,
    icon: Download,
    onSelect: () => download(base, { format }),
  }));
}

/** For the session's owner and admins. */
export function unredactedExportItems(sessionId: string): MenuItem[] {
  return exportFormat.options.map((format) => ({
    label: `Export with secrets, as ${NAMES[format]}`,
    icon: FileWarning,
    onSelect: () => download(`/sessions/${sessionId}`, { format, redact: 'false' }),
  }));
}
