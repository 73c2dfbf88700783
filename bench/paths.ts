// Types three queries, a letter at a time, into path completion in a workspace of 100,000 new files.
import { startScriptedModel } from '@/e2e/model/scripted-model';
import { agentShell } from '@/e2e/support/agent-shell';
import { startBerth } from '@/e2e/support/berth';
import { pathMatches } from '@/lib/protocol/files';
import { type Figures, ms, percentile, timed } from './measure';

const TYPED = ['order-history-35', 'p42srcinv', 'packages/part-9/'];

/** 100,000 files in 2,000 folders. Links to one file per folder are much quicker to make than files. */
const FILL = `node -e '
  const fs = require("fs");
  const words = ["order-history", "invoice", "user-profile", "search", "settings"];
  for (let n = 0; n < 2000; n++) {
    const folder = "packages/part-" + (n % 100) + "/src/feature-" + n;
    fs.mkdirSync(folder, { recursive: true });
    fs.writeFileSync(folder + "/index.ts", "");
    for (let i = 1; i < 50; i++) fs.linkSync(folder + "/index.ts", folder + "/" + words[i % 5] + "-" + i + ".ts");
  }'`;

export async function pathsBench(): Promise<Figures> {
  const model = await startScriptedModel();
  const berth = await startBerth({ model });
  try {
    const { api } = berth;
    const shell = agentShell(api, model, await api.createSession(await api.createProject()));
    await shell.run(FILL);
    const find = async (query: string): Promise<void> => {
      const { paths } = await api.json(pathMatches, 'GET', `/sessions/${shell.id}/paths?query=${query}`);
      if (paths.length === 0) throw new Error(`Nothing matched "${query}".`);
    };
    const first = await timed(() => find(''));
    const keys: number[] = [];
    for (const word of TYPED) {
      for (let end = 1; end <= word.length; end++) keys.push(await timed(() => find(word.slice(0, end))));
    }
    const against = (rank: number): string =>
      `${ms(percentile(keys, rank))} (${(percentile(keys, rank) / first).toFixed(2)} × the first)`;
    return {
      'The first query, which lists the files': ms(first),
      'A keystroke, median': against(50),
      'A keystroke, slowest': against(100),
    };
  } finally {
    await berth.dispose();
    await model.close();
  }
}
