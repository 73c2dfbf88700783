import { z } from 'zod';

export const webSearchPolicy = z.object({
  searxngUrl: z
    .url({ protocol: /^https?$/, error: 'must be a URL that begins with http:// or https://' })
    .max(2000)
    .nullable()
    .default(null)
    .describe('When it is set, every search goes there'),
  modelEndpoints: z
    .enum(['anthropic', 'all', 'none'])
    .default('anthropic')
    .describe("Without a SearXNG: the model endpoints at which the API's own search tool is used"),
});
export type WebSearchPolicy = z.infer<typeof webSearchPolicy>;

export const searchResult = z.object({
  title: z.string(),
  url: z.string(),
  snippet: z.string().optional(),
  date: z.string().optional(),
});
export type SearchResult = z.infer<typeof searchResult>;

export const pageDetails = z.object({
  kind: z.literal('page'),
  url: z.string().describe('After redirects'),
  title: z.string().optional(),
  element: z.string().optional().describe('The text of what the browser clicked'),
  answeredBy: z.string().optional().describe('The model whose answer the agent got in place of the page'),
});

export const searchDetails = z.object({
  kind: z.literal('search'),
  results: z.array(searchResult),
  summary: z.string().optional(),
});
