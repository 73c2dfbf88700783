// From 2026-07-28 on, MCP has no `initialize` handshake, and the SDK's client cannot do without one.
import { messageOf } from '@/lib/protocol/errors';

const FIRST_WITHOUT_HANDSHAKE = '2026-07-28';
/** Unknown method, missing headers, and an unsupported version. Over HTTP the code is in the quoted body. */
const REFUSES_HANDSHAKE = /-(32601|32020|32022)\b|io\.modelcontextprotocol\/|Mcp-Method/i;

/** A sentence, if the handshake's failure points to a server that speaks only a later revision. */
export function laterRevisionIn(error: unknown): string | undefined {
  const data = error instanceof Error && 'data' in error ? JSON.stringify(error.data) : '';
  const said = `${messageOf(error)} ${data}`;
  const dates = /version|revision|supported/i.test(said)
    ? (said.match(/\b20\d\d-\d\d-\d\d(?!T)/g) ?? [])
    : [];
  const named = dates.find((date) => date >= FIRST_WITHOUT_HANDSHAKE);
  if (!named && !REFUSES_HANDSHAKE.test(said)) return undefined;
  const cause = named
    ? `It speaks only MCP's revision of ${named}`
    : `It refused the handshake, as a server does that speaks only MCP's revision of ${FIRST_WITHOUT_HANDSHAKE}`;
  return `${cause}, which Berth does not support. Have it serve 2025-11-25 or an earlier one too.`;
}
