// What the server and the program that drives Chromium say to each other, as lines of JSON.
import { z } from 'zod';

/** Where distributions put Chromium itself. What is on PATH is a script, which on Ubuntu only starts a snap. */
export const CHROMIUM_PATHS = [
  '/usr/lib/chromium/chromium-headless-shell',
  '/usr/lib/chromium/chromium',
  '/usr/lib64/chromium-browser/headless_shell',
  '/usr/lib64/chromium-browser/chromium-browser',
  '/usr/local/bin/chromium',
];

/** The program's argument. */
export interface BrowserSetup {
  /** The one that Berth brought, if it did. */
  chromium?: string;
  /** Left out where the sandbox has no way out. */
  proxy?: { url: string; bypass: string[] };
  /** A PEM file, where more than the public authorities are trusted. */
  authorities?: string;
}

export type BrowserStep =
  | { action: 'open'; url: string }
  | { action: 'read' | 'screenshot'; target?: string }
  | { action: 'click'; target: string }
  | { action: 'type'; target: string; text: string }
  | { action: 'press'; target?: string; text: string }
  | { action: 'resize'; width: number; height?: number }
  | { action: 'console' };

/** A step gets one reply. `asking` says whether a connection waits for a person, and gets none. */
export type BrowserOrder = { step: BrowserStep } | { asking: boolean };

export const browserReply = z.object({
  failure: z.string().optional(),
  page: z.object({ url: z.string(), title: z.string(), status: z.number().optional() }).optional(),
  element: z.string().optional().describe('The text of what was clicked, for people'),
  tree: z.string().optional(),
  image: z.string().optional().describe('A PNG, as base64'),
  console: z.array(z.string()),
  failedRequests: z.array(z.string()),
  happenings: z.array(z.string()).describe('Such as a dialog, a new tab, or what has not loaded'),
});
export type BrowserReply = z.infer<typeof browserReply>;
