import { webSearchPolicy } from '@/lib/protocol/web';
import type { Database } from '@/server/db/database';
import { readPolicy } from '@/server/db/policies';
import type { Models } from '@/server/model/models';
import { ANTHROPIC_URL } from '@/server/model/presets';
import type { Settings } from '@/server/platform/settings';
import type { Outbound } from '@/server/sandbox/network/outbound';
import { consultantOf } from '@/server/session/consultant-of';
import type { Extension } from '@/server/session/extension';
import { modelSearch } from './model-search';
import type { Search } from './search';
import { searxng } from './searxng';
import { webFetch } from './web-fetch';
import { webSearch } from './web-search';

export const WEB_SEARCH_POLICY = { topic: 'web-search', schema: webSearchPolicy };

interface Services {
  database: Database;
  models: Models;
  outbound: Outbound;
  settings: Pick<Settings, 'network'>;
}

/** WebFetch, and WebSearch where there is a way to search. */
export function web({ database, models, outbound, settings }: Services): Extension {
  return {
    name: 'web',
    stage: 'tools',
    tools: ['WebFetch', 'WebSearch'],
    contribute(place) {
      const consultant = consultantOf(place, models);
      const currentSearch = (): Search | undefined => {
        const { searxngUrl, modelEndpoints } = readPolicy(database, WEB_SEARCH_POLICY);
        if (searxngUrl) return searxng(searxngUrl, settings.network);
        const offered =
          modelEndpoints === 'anthropic'
            ? consultant.model().endpoint === ANTHROPIC_URL
            : modelEndpoints === 'all' && consultant.model().serverTools;
        return offered ? modelSearch(consultant) : undefined;
      };
      const fetchTool = webFetch(place, outbound, consultant);
      const searchTool = webSearch(currentSearch);
      return { tools: () => (currentSearch() ? [fetchTool, searchTool] : [fetchTool]) };
    },
  };
}
