import { remembered } from '@/server/platform/remembered';

const KEPT = 200;

/**
 * Keeps what was read of the latest commits, given by their full hashes. A commit never changes, most sessions
 * start at the same one, and each git that is started holds up the server.
 */
export function commitFact<Fact>(
  read: (folder: string, commit: string) => Promise<Fact>,
): (folder: string, commit: string) => Promise<Fact> {
  const known = new Map<string, Promise<Fact>>();
  return (folder, commit) => {
    if (!/^[0-9a-f]{40,64}$/.test(commit)) return read(folder, commit);
    const fact = remembered(known, `${commit} ${folder}`, () => read(folder, commit));
    const [oldest = ''] = known.keys();
    if (known.size > KEPT) known.delete(oldest);
    return fact;
  };
}
