import type Docker from 'dockerode';
import { CONFLICT, MISSING, unless } from './engine';

export async function removeContainer(container: Docker.Container): Promise<void> {
  // `v` takes only the nameless volumes that an image declares.
  const removed = await unless([MISSING, CONFLICT], container.remove({ force: true, v: true }));
  // A conflict means that somebody else is removing it already.
  if (removed === undefined) await unless([MISSING], container.wait({ condition: 'removed' }));
}
