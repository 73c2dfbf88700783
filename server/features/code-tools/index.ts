import type { Core, Feature } from '@/server/feature';
import { codeTools } from './code-tools';
import { diagnosticsRoutes } from './routes';

/** A Python kernel and language servers, for agents and for the editor. */
export function codeToolsFeature(core: Core): Feature {
  return { extensions: [codeTools(core.sandboxes)], routes: diagnosticsRoutes(core) };
}
