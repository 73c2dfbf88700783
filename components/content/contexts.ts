import { createContext, use } from 'react';
import { useStore } from 'zustand';
import { createStore, type StoreApi } from 'zustand/vanilla';
import { MAIN_AGENT } from '@/lib/protocol/events';

/** Whose rows these are. */
export const AgentContext = createContext(MAIN_AGENT);

/** The path is relative to the workspace. */
export type OpenFile = (path: string, line?: number) => void;

/** Absent on a page that has no editor. */
export const OpenFileContext = createContext<OpenFile | undefined>(undefined);

type Disclosures = StoreApi<Record<string, boolean>>;

export function createDisclosures(): Disclosures {
  return createStore(() => ({}));
}

export const DisclosuresContext = createContext(createDisclosures());

/** Whether a row is open. It is kept outside the row, which is unmounted when it scrolls out of sight. */
export function useDisclosure(key: string, byDefault: boolean): [open: boolean, toggle: () => void] {
  const disclosures = use(DisclosuresContext);
  const open = useStore(disclosures, (chosen) => chosen[key]) ?? byDefault;
  return [open, () => disclosures.setState({ [key]: !open })];
}
