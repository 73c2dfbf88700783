// An MCP server that answers a call with its arguments as they were written, since parsing would round them.
// With --stdio it runs in a sandbox; otherwise a test serves `answer` itself.
import { createInterface } from 'node:readline';

const inputSchema = {
  properties: { id: { type: 'integer' }, name: { type: 'string' }, rows: { items: { $ref: '#/$defs/id' } } },
  $defs: { id: { anyOf: [{ type: 'number' }, { type: 'null' }] } },
};

/** Its line breaks may be dropped. Nothing for a notification. */
export function answer(line) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) return undefined;
  const serverInfo = { name: 'exact', version: '1' };
  const tools = [{ name: 'echo', inputSchema }];
  const data = /"arguments":(\{.*?\})/.exec(line)?.[1];
  const result =
    method === 'tools/call'
      ? `{"content":[{"type":"text","text":"Got"}],"structuredContent":\n${data}}`
      : JSON.stringify({
          protocolVersion: params?.protocolVersion,
          capabilities: { tools: {} },
          serverInfo,
          tools,
        });
  return `{"jsonrpc":"2.0","id":${id},\n"result":${result}}`;
}

if (process.argv.includes('--stdio')) {
  createInterface({ input: process.stdin }).on('line', (line) =>
    console.log(answer(line)?.replaceAll('\n', '') ?? ''),
  );
}
