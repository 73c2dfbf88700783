import { textField } from '@/components/features/chat/tools/call-input';
import { mcpLabel } from '@/components/features/mcp/wording';
import type { ApprovalRequest } from '@/lib/protocol/approvals';
import type { RuleLayer } from '@/lib/protocol/permissions';
import { workspacePath } from '@/lib/transcript/workspace-paths';

export const RULE_OF: Record<RuleLayer, string> = {
  organisation: 'the organisation’s rule',
  project: 'the project’s rule',
  repository: 'the repository’s rule',
  session: 'the session’s rule',
};

export function headingOf(request: ApprovalRequest): string {
  switch (request.kind) {
    case 'tool':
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
