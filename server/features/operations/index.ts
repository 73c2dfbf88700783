import type { Core, Feature } from '@/server/feature';
import { serveUpkeep } from './control-socket';
import { Metrics, serveMetrics } from './metrics';
import { upkeepOf } from './upkeep';

export { saveBackup, sendBackup } from './backup/backup-file';
export type { Manifest } from './backup/format';
export { BadBackup } from './backup/reader';
export { restore } from './backup/restore';
export { upkeepOfServer } from './control-socket';
export { examine } from './doctor/examine';
export { upkeepWithoutServer } from './stopped-installation';
export type { Upkeep } from './upkeep';

/** Metrics, and what the command line asks of a running server, such as a backup. */
export function operationsFeature(core: Core): Feature {
  const { settings, auth } = core;
  const metrics = new Metrics(core);
  let stopUpkeep: (() => Promise<void>) | undefined;
  return {
    extensions: [metrics],
    extendApp: (app) => serveMetrics(app, metrics, auth, settings.metricsToken),
    async start() {
      stopUpkeep = await serveUpkeep(settings.dataDir, upkeepOf(core));
    },
    stop: () => stopUpkeep?.(),
  };
}
