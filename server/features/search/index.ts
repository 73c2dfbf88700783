import type { Core, SharedFeature } from '@/server/feature';
import { searchRoutes } from './routes';
import { TranscriptSearch } from './transcript-search';

export type { TranscriptSearch } from './transcript-search';

/** Searches transcripts. */
export function searchFeature({ database, settings }: Core): SharedFeature<TranscriptSearch> {
  const search = new TranscriptSearch(database, settings.dataDir);
  return { service: search, extensions: [search], routes: searchRoutes(search), close: () => search.close() };
}
