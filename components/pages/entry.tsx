'use client';

import dynamic from 'next/dynamic';

/** What every exported page renders. An export cannot know ids, so `routes.tsx` picks the view in the browser. */
export const Entry = dynamic(async () => (await import('./app')).App, { ssr: false });
