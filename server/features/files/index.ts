import type { Core, Feature } from '@/server/feature';
import { fileRoutes } from './routes';

/** A workspace's files, for the editor and the explorer. */
export function filesFeature({ sessions }: Core): Feature {
  return {
    routes: fileRoutes({
      workspace: (id) => sessions.get(id).workspace,
      onEdited: (id, userId, paths) => sessions.get(id).noteEdits(paths, userId),
    }),
  };
}
