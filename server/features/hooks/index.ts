import { eventsOfTypes } from '@/server/db/events';
import type { Core, Feature } from '@/server/feature';
import type { Extension } from '@/server/session/extension';
import { callHooks } from './call-hooks';
import { HookRunner } from './hook-runner';
import { RepositoryHooks } from './repository-hooks';
import { turnHooks } from './turn-hooks';

export { readHookSettings } from './hook-settings';

/** The command hooks and the variables of a repository's settings. */
export function hooksFeature({ database, agentFiles, ruleBook }: Core): Feature {
  const repository = new RepositoryHooks(agentFiles, ruleBook.trust);
  const hooks: Extension = {
    name: 'hooks',
    stage: 'hooks',
    async environment(session) {
      const inForce = await repository.inForce(session.row.projectId);
      const exports = inForce.hooks.length > 0 ? eventsOfTypes(database, session.id, ['hook.exported']) : [];
      const exported = exports.flatMap(({ variables }) => Object.entries(variables));
      // The log holds a secret's mask in its place.
      const restored = exported.map(([name, value]) => [name, session.log.mask.secrets().restore(value)]);
      return { ...inForce.env, ...Object.fromEntries(restored) };
    },

    contribute(place) {
      const runner = new HookRunner(place, database, repository);
      return { ...callHooks(runner), ...turnHooks(runner) };
    },
  };
  return { extensions: [hooks] };
}
