import { textField } from '@/components/features/chat';
import { mcpLabel } from '@/components/features/mcp';
import { outgoingHeading, outgoingSubject } from '@/components/features/pull-requests';
import type { ApprovalRequest } from '@/lib/protocol/approvals';
import { workspacePath } from '@/lib/transcript/workspace-paths';

export function headingOf(request: ApprovalRequest): string {
  switch (request.kind) {
    case 'tool':
      if (request.outgoing) return outgoingHeading(request.outgoing);
      if (request.tool === 'Bash') return 'Run this command?';
      if (request.tool === 'WebFetch') return 'Fetch this page?';
      if (request.tool === 'WebSearch') return 'Search the web?';
      return request.diff ? 'Change this file?' : `Use ${mcpLabel(request.tool) ?? request.tool}?`;
    case 'network':
      return 'Connect to this host?';
    case 'question':
      return request.questions.length === 1 ? 'The agent has a question' : 'The agent has questions';
    case 'plan':
      return 'A plan is ready for review';
  }
}

/** What the request is about, as one piece of text. */
export function subjectOf(request: ApprovalRequest): string {
  switch (request.kind) {
    case 'tool': {
      if (request.outgoing) return outgoingSubject(request.outgoing);
      const path = request.path && (workspacePath(request.path) ?? request.path);
      return (
        path ??
        request.remote ??
        ['command', 'url', 'query'].map((name) => textField(request.input, name)).find(Boolean) ??
        ''
      );
    }
    case 'network':
      return addressOf(request);
    case 'question':
      return request.questions[0]?.question ?? '';
    case 'plan':
      return '';
  }
}

export function addressOf({ host, port }: { host: string; port: number }): string {
  return /^[^[].*:/.test(host) ? `[${host}]:${port}` : `${host}:${port}`;
}
