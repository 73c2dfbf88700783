import { Plug } from 'lucide-react';
import { Fields, fieldsOf, Images, plainDisplay } from '@/components/features/chat';
import type { ToolDisplay } from '@/components/platform/feature';
import { parseMcpName } from '@/lib/protocol/mcp';

const MAX_FIELDS = 500;

export function mcpTool(name: string): ToolDisplay | undefined {
  const label = mcpLabel(name);
  if (!label) return undefined;
  return {
    ...plainDisplay(label),
    icon: Plug,
    body(call, text) {
      const data = dataIn(text);
      return (
        data !== undefined && (
          <>
            <Fields input={call.input} />
            <Fields input={data} />
            <Images call={call} />
          </>
        )
      );
    },
  };
}

/** Many servers answer in JSON. Gives its data, if that reads well as a list of fields. */
function dataIn(text: string): unknown {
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

/** `mcp__docs__get_page` reads "docs: get page". Gives nothing for any other tool. */
export function mcpLabel(name: string): string | undefined {
  const parts = parseMcpName(name);
  return parts && `${parts.server}: ${parts.tool.replace(/[_-]+/g, ' ').trim()}`;
}

export const FOR_NO_PROJECT = 'No project is chosen, so nobody will get this server.';
