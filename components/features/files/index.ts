import { Files, Search } from 'lucide-react';
import type { Feature } from '@/components/platform/feature';
import { Explorer } from './explorer/explorer';
import { SearchView } from './search/search-view';

export { EditorPane } from './editor/editor-pane';
export { useOpenFiles } from './editor/use-open-files';

export const filesFeature = {
  views: [
    { id: 'files', label: 'Files', icon: Files, place: 'side', keys: 'Mod+Shift+E', Component: Explorer },
    {
      id: 'search',
      label: 'Search',
      icon: Search,
      place: 'side',
      keys: 'Mod+Shift+F',
      Component: SearchView,
    },
  ],
} satisfies Feature;
