// What a feature adds to the session's page. The chat, the rail and the palette look it up here.
import type { LucideIcon } from 'lucide-react';
import { type ComponentType, createContext, type ReactNode, use } from 'react';
import type { Publication } from '@/lib/protocol/publishing';
import type { Item, Subagent, ToolItem } from '@/lib/transcript/items';
import type { Command } from './commands';
import type { View } from './workspace/layout';
import type { Workspace } from './workspace/workspace';
import type { FileReference } from './workspace/workspace-paths';

/** What a row of each kind draws. A call that handed its work to an agent has a row of its own. */
export type RowItems = { [Each in Item as Each['kind']]: Each } & {
  subagent: ToolItem & { subagent: Subagent };
};

/** Rows space themselves with padding, which the list can measure. */
export type Rows = { [Kind in keyof RowItems]?: ComponentType<{ item: RowItems[Kind] }> };

/** The one line that stands for a call. */
export type CallSummary = {
  icon: LucideIcon;
  verb: string;
  subject: string;
  /** Set when the subject names a file that the editor can open. */
  file?: FileReference;
  /** The subject is a sentence, not a path, pattern or command. */
  prose?: boolean;
  /** How it went, in a few words. */
  note?: string;
};

export type Description = Pick<CallSummary, 'subject'> & Partial<CallSummary>;

/** How the chat shows a tool's calls. */
export interface ToolDisplay {
  icon: LucideIcon;
  verbs: [plain: string, running: string, done: string];
  describe(call: ToolItem): Description;
  /** What a call opens to, given its result's text or its output so far. Without one: its input and that text. */
  body?(call: ToolItem, text: string): ReactNode;
  /** Whether it is open at first, because it is what a reader came for. */
  opens?(call: ToolItem): boolean;
}

/** The places where several features draw, with the props that each gives. */
interface SlotProps {
  /** After the last row, where it scrolls with them. */
  afterRows: { onAnswered: () => void };
  /** Buttons on a message that a person sent. */
  messageActions: { checkpointId: string | undefined };
  /** Buttons that mend what a turn failed of. */
  failureActions: { code: string };
  aboveComposer: object;
  inComposer: { disabled: boolean };
  belowComposer: object;
  statusBar: object;
  /** Steps of the Publish view, between the push and the pull request. */
  publishSteps: { state: Publication };
  /** In that view's Review step, under the link to the pull request. */
  pullRequestDetails: { state: Publication };
}

type Slots = { [Name in keyof SlotProps]?: ComponentType<SlotProps[Name]>[] };

export interface Feature {
  /** Its panels. Each gets a button on the rail and a command in the palette. */
  views?: View[];
  /** For the palette. A command that needs a component's state is added there, with `useCommands`. */
  commands?(workspace: Workspace): Command[];
  rows?: Rows;
  /** By name, or found by a function where the names are not known ahead. */
  tools?: Record<string, ToolDisplay> | ((name: string) => ToolDisplay | undefined);
  slots?: Slots;
  /** Holds what must outlast a row, which is unmounted when it scrolls out of sight. */
  AroundRows?: ComponentType<{ children: ReactNode }>;
}

export const FeaturesContext = createContext<readonly Feature[] | undefined>(undefined);

export function useFeatures(): readonly Feature[] {
  const features = use(FeaturesContext);
  if (!features) throw new Error('The features are available only inside <FeaturesContext>');
  return features;
}

/** Draws what the features have for one place, in the order of their list. */
export function Slot<Name extends keyof SlotProps>({
  name,
  props,
}: {
  name: Name;
  props: SlotProps[Name];
}): ReactNode {
  return useFeatures()
    .flatMap(({ slots }): ComponentType<SlotProps[Name]>[] => slots?.[name] ?? [])
    .map((Part, index) => <Part key={index} {...props} />);
}
