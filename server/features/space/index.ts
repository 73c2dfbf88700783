import { fullDisk } from '@/server/extensions/space/full-disk';
import { WorkspaceQuota } from '@/server/extensions/space/workspace-quota';
import type { Core, Feature } from '@/server/feature';

/** Holds agents back when the server's disk is full, or a workspace is over its quota. */
export function spaceFeature({ disk, settings }: Core): Feature {
  return { extensions: [fullDisk(disk), new WorkspaceQuota(settings.workspaceMb)] };
}
