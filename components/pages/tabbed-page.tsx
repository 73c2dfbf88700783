import type { ReactNode } from 'react';
import { Link } from '@/components/platform/link';
import { MissingPage, Page } from './page';

export interface Tab {
  /** The last part of its address; empty for the first tab. */
  slug: string;
  label: string;
  view: () => ReactNode;
}

type Props = { title: string; heading: ReactNode; base: string; tabs: Tab[]; slug: string };

function scrollIntoRow(link: HTMLElement | null): void {
  link?.scrollIntoView({ block: 'nearest', inline: 'center' });
}

/** A page whose tabs each have an address. */
export function TabbedPage({ title, heading, base, tabs, slug }: Props): ReactNode {
  const current = tabs.find((tab) => tab.slug === slug);
  if (!current) return <MissingPage what="page" />;
  return (
    <Page title={title}>
      <div className="flex flex-col gap-3">
        {heading}
        <nav
          aria-label="Sections"
          className="flex gap-0.5 overflow-x-auto shadow-[inset_0_-1px_var(--color-line)]"
        >
          {tabs.map((tab) => (
            <Link
              key={tab.slug}
              ref={tab === current ? scrollIntoRow : undefined}
              href={tab.slug ? `${base}/${tab.slug}` : base}
              aria-current={tab === current ? 'page' : undefined}
              className="shrink-0 border-b-2 border-transparent px-2 py-2 font-medium text-muted -outline-offset-2 hover:text-ink aria-[current=page]:border-accent aria-[current=page]:text-ink"
            >
              {tab.label}
            </Link>
          ))}
        </nav>
      </div>
      {current.view()}
    </Page>
  );
}
