import { readFileSync } from 'node:fs';
import Docker from 'dockerode';
import { z } from 'zod';
import { LABEL } from '@/server/sandbox/labels';
import type { Berth } from '@/e2e/support/berth';
import { installationOf } from '@/e2e/support/remove-from-docker';

const processTable = z.object({ Processes: z.array(z.array(z.string())) });

/** In MiB; 0 for a process that has ended. */
export function memoryOf(pid: number | string | undefined, measure: 'Rss' | 'Pss'): number {
  try {
    const kibibytes = new RegExp(`^${measure}:\\s+(\\d+)`, 'm').exec(
      readFileSync(`/proc/${pid}/smaps_rollup`, 'utf8'),
    );
    return Number(kibibytes?.[1] ?? 0) / 1024;
  } catch {
    return 0;
  }
}

/** The server, every process in its containers, and their shims. The engine must be on this machine. */
export async function totalPss(berth: Berth): Promise<number> {
  const docker = new Docker();
  const label = [`${LABEL.installation}=${installationOf(berth.dataDir)}`];
  const pids = new Set([String(berth.pid)]);
  for (const { Id } of await docker.listContainers({ filters: { label } })) {
    const { Processes } = processTable.parse(await docker.getContainer(Id).top({ ps_args: '-o pid,ppid' }));
    for (const pid of Processes.flat()) pids.add(pid);
  }
  return [...pids].reduce((sum, pid) => sum + memoryOf(pid, 'Pss'), 0);
}
