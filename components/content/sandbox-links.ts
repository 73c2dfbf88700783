import { createContext } from 'react';

const IN_SANDBOX = ['localhost', '127.0.0.1', '0.0.0.0', '[::1]'];

export type ShowPreview = (port: number, path?: string) => void;

/** Absent on a page that has no sandbox to preview. */
export const ShowPreviewContext = createContext<ShowPreview | undefined>(undefined);

/** To an agent or a program, `localhost` is the sandbox. Gives the place in it that such a link names. */
export function placeInSandbox(link: string): { port: number; path: string } | undefined {
  if (!/^https?:\/\/\S+$/i.test(link) || !URL.canParse(link)) return undefined;
  const { hostname, port, pathname, search, hash } = new URL(link);
  return IN_SANDBOX.includes(hostname)
    ? { port: Number(port || 80), path: pathname + search + hash }
    : undefined;
}
