import type { DiskReserve } from '@/server/db/disk-reserve';
import type { Core, Feature } from '@/server/feature';
import { orAbort } from '@/server/platform/abort';
import type { Extension } from '@/server/session/extension';
import type { Session } from '@/server/session/session';
import { WorkspaceQuota } from './workspace-quota';

/** Holds agents back when the server's disk is full, or a workspace is over its quota. */
export function spaceFeature({ disk, settings }: Core): Feature {
  return { extensions: [fullDisk(disk), new WorkspaceQuota(settings.workspaceMb)] };
}

const NOTICE =
  "The server's disk is full. The agent waits, and goes on by itself once there is room. Deleting files or sessions makes some.";

/** While the server's disk is full, what is under way is stored in the reserve, and no call or request starts. */
function fullDisk(disk: DiskReserve): Extension {
  const told = new WeakSet<Session>();

  async function untilRoom(session: Session, signal: AbortSignal): Promise<undefined> {
    while (disk.isFull()) {
      if (!told.has(session)) {
        disk.makeRoom();
        session.log.notify('warning', NOTICE);
        told.add(session);
      }
      let unsubscribe = (): void => {};
      const room = new Promise<void>((resolve) => (unsubscribe = disk.onRoom(resolve)));
      await orAbort(room, signal).finally(unsubscribe);
    }
  }

  return {
    name: 'full-disk',
    stage: 'hold',
    attach: (session) =>
      disk.onRoom(() => {
        told.delete(session);
        // If the reserve ran out, its turn was left open.
        session.wake();
      }),

    wrapModel: (model, session) => ({
      ...model,
      async reply(request, options) {
        await untilRoom(session, options.signal);
        return model.reply(request, options).finally(() => disk.makeRoom());
      },
    }),

    contribute: ({ session }) => ({
      beforeCall: (_call, { signal }) => untilRoom(session, signal),
      afterCall(_call, result) {
        disk.makeRoom();
        return result;
      },
    }),
  };
}
