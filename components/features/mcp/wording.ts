import { fieldsOf } from '@/components/features/chat/tools/call-input';
import { parseMcpName } from '@/lib/protocol/mcp';

const MAX_FIELDS = 500;

/** `mcp__docs__get_page` reads "docs: get page". Gives nothing for any other tool. */
export function mcpLabel(name: string): string | undefined {
  const parts = parseMcpName(name);
  return parts && `${parts.server}: ${parts.tool.replace(/[_-]+/g, ' ').trim()}`;
}

/** Many servers answer in JSON. Gives its data, if that reads well as a list of fields. */
export function dataIn(text: string): unknown {
  // A longer number would be shown rounded.
  if (!/^[[{]/.test(text) || /[:,[]\s*-?\d{16}/.test(text)) return undefined;
  try {
    const data: unknown = JSON.parse(text);
    const { length } = fieldsOf(data);
    return length > 0 && length <= MAX_FIELDS ? data : undefined;
  } catch {
    return undefined;
  }
}

export const FOR_NO_PROJECT = 'No project is chosen, so nobody will get this server.';
