import type { ReactNode } from 'react';
import { Entry } from '@/components/pages/entry';

/** The server sends this one exported page for every id. */
export function generateStaticParams(): { id: string }[] {
  return [{ id: '_' }];
}

export default function Page(): ReactNode {
  return <Entry />;
}
