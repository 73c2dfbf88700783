import { once } from 'node:events';
import { createServer } from 'node:http';
import { z } from 'zod';

interface ModelList {
  url: string;
  port: number;
  /** Each request's path and authorization. */
  asked: string[];
  close(): Promise<void>;
}

/** Passes for a llama.cpp that lists these names, as they are at each request, and runs none of them. */
export async function startModelList(names: string[]): Promise<ModelList> {
  const asked: string[] = [];
  const server = createServer(({ url = '', headers }, response) => {
    asked.push(`${url} ${headers.authorization}`);
    const answers: Record<string, object> = {
      '/v1/models': { data: names.map((id) => ({ id, context_length: 131_072 })) },
      '/props': { default_generation_settings: {} },
    };
    response.writeHead(url in answers ? 200 : 404).end(JSON.stringify(answers[url]));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = z.object({ port: z.number() }).parse(server.address());
  return {
    url: `http://127.0.0.1:${port}/v1`,
    port,
    asked,
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}
