// `npm run bench -- NAME...` runs those benchmarks, or all of them. A new one is a line in this table.
import { availableParallelism, cpus, loadavg } from 'node:os';
import { auditBench } from './audit';
import { budgetBench } from './budget';
import { largeRepositoryBench } from './large-repository';
import { checkpointsBench } from './checkpoints';
import { againstBench } from './harness/against';
import { formatsBench } from './harness/formats';
import { growthBench } from './harness/growth';
import { harnessBench } from './harness/harness';
import { loadBench } from './harness/load';
import { longTranscriptBench } from './long-transcript';
import type { Figures } from './measure';
import { pathsBench } from './paths';
import { preparedBench } from './prepared';
import { proofBench } from './proof';
import { replayBench } from './replay';
import { transcriptsBench } from './transcripts';

const benchmarks = new Map<string, () => Promise<Figures>>([
  ['harness', harnessBench],
  ['formats', formatsBench],
  ['against', againstBench],
  ['growth', growthBench],
  ['load', loadBench],
  ['replay', replayBench],
  ['audit', auditBench],
  ['transcripts', transcriptsBench],
  ['budget', budgetBench],
  ['paths', pathsBench],
  ['large-repository', largeRepositoryBench],
  ['checkpoints', checkpointsBench],
  ['prepared', preparedBench],
  ['proof', proofBench],
  ['long-transcript', longTranscriptBench],
]);

const names = process.argv.slice(2);
const unknown = names.find((name) => !benchmarks.has(name));
if (unknown !== undefined) {
  console.error(`There is no benchmark named "${unknown}". They are: ${[...benchmarks.keys()].join(', ')}.`);
  process.exit(2);
}

console.log(`${cpus()[0]?.model}, ${availableParallelism()} cores, Node.js ${process.versions.node}`);
for (const [name, run] of benchmarks) {
  if (names.length > 0 && !names.includes(name)) continue;
  console.log(`\n${name} (load average at the start: ${loadavg()[0]?.toFixed(1)})`);
  for (const [label, value] of Object.entries(await run())) console.log(`  ${label.padEnd(44)} ${value}`);
}
