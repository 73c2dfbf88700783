// Tells signed-in people which routes now have another answer, so that no page polls. A frame holds no data: the page
// asks again, through the route's own checks.
import { count, eq } from 'drizzle-orm';
import type { WebSocket } from 'ws';
import type { User } from '@/lib/protocol/accounts';
import { type ChangedRoute, type LiveFrame, liveFrame } from '@/lib/protocol/frames';
import { passes, sessionsVisibleTo, visibleProjects } from '@/server/auth/access';
import type { AccessChanges } from '@/server/auth/access-changes';
import type { Caller } from '@/server/auth/callers';
import type { Database } from '@/server/db/database';
import { sessionDrivers } from '@/server/db/schema/drivers';
import { sessions } from '@/server/db/schema/sessions';
import { onStatement } from '@/server/db/writes';
import { guards } from '@/server/http/guards';
import { defineSocket, type Route } from '@/server/http/route';
import { closingFor, keepBeating } from './connection';

const GATHER_MS = 250;

type Audience = keyof typeof guards;

/** Cheap, and safe inside a transaction. `id` is the path's `{id}`; without it, the answer changed for every id. */
export type Announce = (id?: string) => void;

interface LiveRoute {
  path: string;
  audience?: Audience;
  changedIds: Set<string | undefined>;
}

interface Follower {
  socket: WebSocket;
  caller: Caller;
  /** What the person could see when they were last told to fetch everything. */
  reach?: string;
}

export class LiveRoutes {
  readonly #routes: LiveRoute[] = [];
  readonly #access = new Map<string, Audience>();
  readonly #followers = new Set<Follower>();
  #accessChanged = false;
  #due = false;

  constructor(
    private readonly database: Database,
    accessChanges: AccessChanges,
  ) {
    const changed = (): void => {
      this.#accessChanged = true;
      this.#tellSoon();
    };
    accessChanges.subscribe(changed);
    for (const write of ['INSERT ON sessions', 'DELETE ON sessions'])
      onStatement(database, write, 'NULL', changed);
  }

  /**
   * Gives the function that announces a change in a GET route's answer, to those who have the route's `access`.
   * With an `audience`, its `id` instead names what that access is checked against, and is not sent: a change in one
   * row of the list of sessions is for `session:view`.
   */
  announcer(path: string, audience?: Audience): Announce {
    const route: LiveRoute = { path, audience, changedIds: new Set() };
    this.#routes.push(route);
    return (id) => {
      if (this.#followers.size === 0) return;
      route.changedIds.add(id);
      this.#tellSoon();
    };
  }

  /** Takes each announced route's `access` from the API, once every feature has been made. */
  bind(routes: Route[]): void {
    for (const { path } of this.#routes) {
      const { access } = routes.find((route) => route.method === 'get' && route.path === path) ?? {};
      if (!access) throw new Error(`Changes are announced for ${path}, which is no GET route.`);
      this.#access.set(path, access === 'public' ? 'user' : access);
    }
  }

  socket(): Route {
    return defineSocket({
      path: '/live',
      summary: 'A WebSocket that names the routes whose answers have changed for you',
      description:
        'The first frame names every route that is announced, as does one after your access has changed. ' +
        'It closes with 4401 when the sign-in or token ends.',
      access: 'user',
      frames: { server: liveFrame },
      accept:
        ({ caller }) =>
        (socket) =>
          this.#follow({ socket, caller }),
    });
  }

  #follow(follower: Follower): void {
    const { socket } = follower;
    this.#followers.add(follower);
    socket.on('error', () => socket.terminate());
    socket.on('close', () => this.#followers.delete(follower));
    keepBeating(socket, () => {
      send(socket, { type: 'heartbeat' });
      // A sign-in also ends by running out, which nobody announces.
      this.#tell(follower);
    });
    this.#tell(follower);
  }

  #tellSoon(): void {
    if (this.#due) return;
    this.#due = true;
    setTimeout(() => {
      this.#due = false;
      for (const follower of this.#followers) this.#tell(follower);
      for (const { changedIds } of this.#routes) changedIds.clear();
      this.#accessChanged = false;
    }, GATHER_MS).unref();
  }

  #tell(follower: Follower): void {
    try {
      const user = follower.caller.user();
      const before = follower.reach;
      if (before === undefined || this.#accessChanged) follower.reach = reachOf(this.database, user);
      const routes =
        follower.reach === before
          ? this.#changedFor(user)
          : [...this.#access.keys()].map((path) => ({ path }));
      if (routes.length > 0) send(follower.socket, { type: 'changed', routes });
    } catch (error) {
      follower.socket.close(...closingFor(error));
    }
  }

  #changedFor(user: User): ChangedRoute[] {
    return this.#routes.flatMap(({ path, audience, changedIds }): ChangedRoute[] => {
      const guard = guards[audience ?? this.#access.get(path) ?? 'admin'];
      const isFor = (id?: string): boolean =>
        (id === undefined && path.includes('{id}')) || passes(() => guard(this.database, user, id ?? ''));
      const ids = [...changedIds];
      if (audience || !path.includes('{id}')) return ids.some(isFor) ? [{ path }] : [];
      return ids.filter(isFor).map((id) => ({ path, id }));
    });
  }
}

function send(socket: WebSocket, frame: LiveFrame): void {
  socket.send(JSON.stringify(frame));
}

/** It differs once the person may see or do more or less, so nobody hears that another's access has changed. */
function reachOf(database: Database, user: User): string {
  return JSON.stringify([
    user.role,
    visibleProjects(database, user).map(({ id, role }) => [id, role]),
    database.select({ sessions: count() }).from(sessions).where(sessionsVisibleTo(user)).get(),
    database.select().from(sessionDrivers).where(eq(sessionDrivers.userId, user.id)).all(),
  ]);
}
