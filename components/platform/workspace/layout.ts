import type { LucideIcon } from 'lucide-react';
import type { ComponentType, ReactNode } from 'react';
import { z } from 'zod';
import { createStore } from 'zustand/vanilla';
import type { BrowserStorage } from '@/components/platform/browser-storage';

export type PaneName = 'files' | 'editor' | 'chat';

/** Where a view opens: in the side bar, or beside or below the editor. Each place shows one at a time. */
export type Place = 'side' | 'beside' | 'below';

export interface View {
  id: string;
  label: string;
  icon: LucideIcon;
  place: Place;
  /** Show it from anywhere on the page, as in `Mod+Shift+F`. */
  keys?: string;
  /** It is not offered to people who only watch. */
  forDrivers?: boolean;
  /** It is offered only in a team session. */
  forTeams?: boolean;
  /** Mounted when it is first shown, and then kept. A heavy one is `lazy`. */
  Component: ComponentType;
}

const shownViews = z.object({
  side: z.string(),
  beside: z.string().optional(),
  below: z.string().optional(),
});

type LayoutState = {
  /** The one pane that a phone shows. */
  front: PaneName;
  /** The id of the view in each place. */
  shown: z.infer<typeof shownViews>;
  /** The view that a person last asked for. A new object each time. */
  called?: { id: string };
  /** Lies over the editor until a file is opened, as a diff does. */
  cover?: ReactNode;
};

/** What a session's page shows where. The open views are remembered. */
export class Layout {
  readonly store;

  constructor(storage: BrowserStorage) {
    const shown = storage.read('views', shownViews) ?? { side: 'files' };
    this.store = createStore<LayoutState>(() => ({ front: 'chat', shown }));
    this.store.subscribe((now, before) => now.shown !== before.shown && storage.write('views', now.shown));
  }

  bringToFront(front: PaneName): void {
    this.store.setState({ front });
  }

  show({ id, place }: { id: string; place: Place }): void {
    this.store.setState(({ shown }) => ({
      front: place === 'side' ? 'files' : 'editor',
      shown: { ...shown, [place]: id },
      called: { id },
    }));
  }

  hide(place: Exclude<Place, 'side'>): void {
    this.store.setState(({ shown }) => ({ shown: { ...shown, [place]: undefined } }));
  }

  /** With nothing, the editor shows again. */
  coverEditor(cover?: ReactNode): void {
    this.store.setState({ front: 'editor', cover });
  }
}
