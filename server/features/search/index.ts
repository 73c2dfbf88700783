import { transcriptHits, transcriptQuery } from '@/lib/protocol/transcript-search';
import type { Core, SharedFeature } from '@/server/feature';
import { defineRoute, type Route } from '@/server/http/route';
import { TranscriptSearch } from './transcript-search';

export type { TranscriptSearch } from './transcript-search';

/** Searches transcripts. */
export function searchFeature({ database, settings }: Core): SharedFeature<TranscriptSearch> {
  const search = new TranscriptSearch(database, settings.dataDir);
  return { service: search, extensions: [search], routes: searchRoutes(search), close: () => search.close() };
}

function searchRoutes(search: TranscriptSearch): Route[] {
  return [
    defineRoute('get', '/search', {
      summary: 'Search the transcripts that you may see',
      description:
        '30 hits at a time. All words must occur in one message or output, and one of three characters or ' +
        'more also finds words that start with it. Of a text over 100,000 characters, the start and the ' +
        'end are searched.',
      access: 'user',
      query: transcriptQuery,
      response: transcriptHits,
      handle: ({ user, query }) => search.search(user, query),
    }),
  ];
}
