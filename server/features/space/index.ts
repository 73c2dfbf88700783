import type { Core, Feature } from '@/server/feature';
import { fullDisk } from './full-disk';
import { WorkspaceQuota } from './workspace-quota';

/** Holds agents back when the server's disk is full, or a workspace is over its quota. */
export function spaceFeature({ disk, settings }: Core): Feature {
  return { extensions: [fullDisk(disk), new WorkspaceQuota(settings.workspaceMb)] };
}
