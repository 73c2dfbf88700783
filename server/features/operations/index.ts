import type { Core, Feature } from '@/server/feature';
import { serveMetrics } from '@/server/http/metrics';
import { serveUpkeep } from '@/server/operations/control-socket';
import { Metrics } from '@/server/operations/metrics';
import { upkeepOf } from '@/server/operations/upkeep';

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
