import { z } from 'zod';

export const portNumber = z.number().int().min(1).max(65_535);

export const openPorts = z.object({
  ports: z.array(z.object({ port: portNumber, program: z.string().max(100) })).max(100),
});
export type OpenPort = z.infer<typeof openPorts>['ports'][number];

export const sessionPorts = openPorts.extend({
  shown: z
    .array(portNumber)
    .describe('The ports that those who cannot drive may open, and all that they are told of'),
});
export const portChange = z.object({ port: portNumber, shown: z.boolean() });

export const newPreview = z.object({
  port: portNumber,
  path: z.string().max(4000).startsWith('/').default('/').describe('With its query'),
});

export const ticketRequest = newPreview.extend({
  show: z
    .boolean()
    .default(true)
    .describe("A driver's ticket shows the port to viewers, unless it was hidden"),
});

/** On a preview's origin: the page that tells Berth where the app's frame has gone. */
export const WATCHER_PATH = '/.berth/watch';

/** What that page says a person pointed at. */
export const pointedElement = z.object({
  path: z.string().max(4000).startsWith('/'),
  selector: z.string().max(2000),
  html: z.string().max(2000),
  width: z.int().min(0).max(100_000),
});
export type PointedElement = z.infer<typeof pointedElement>;

export const previewTicket = z.object({
  url: z.string().describe('Lets one browser in, once, within a minute'),
  framable: z.boolean().describe("Whether it works in a frame of Berth's page, or only in a tab of its own"),
});
export type PreviewTicket = z.infer<typeof previewTicket>;
