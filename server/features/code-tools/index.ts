import { codeTools } from '@/server/extensions/code-tools/code-tools';
import type { Core, Feature } from '@/server/feature';
import { diagnosticsRoutes } from '@/server/http/routes/diagnostics';

/** A Python kernel and language servers, for agents and for the editor. */
export function codeToolsFeature(core: Core): Feature {
  return { extensions: [codeTools(core.sandboxes)], routes: diagnosticsRoutes(core) };
}
