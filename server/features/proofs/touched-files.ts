// A branch can weaken its own tests. So a proof lists the files with which it could have.
import { setImmediate } from 'node:timers/promises';
import picomatch from 'picomatch';
import { EMPTY_TREE } from '@/lib/executor/checkpoints';
import type { TouchedFile } from '@/lib/protocol/proofs';
import { gitBytes } from '@/server/projects/git';

const matcher = (names: string, nocase: boolean): ((path: string) => boolean) =>
  picomatch(
    names
      .trim()
      .split(/\s+/)
      .map((name) => `**/${name}`),
    { dot: true, nocase },
  );

const isTest = matcher(
  `{test,tests,spec,specs,e2e,testdata,testing,fixtures,cypress,__tests__,__mocks__,__snapshots__,__fixtures__}/**
  {test,tests,spec,check,checks,conftest,setupTests}.* {test,check}[_-]* *[._-]{test,tests,spec,cy}.*
  *.{snap,feature,bats,golden} *.{test,tests}/**`,
  true,
);
/** Without the capital, `latest.java` would be one. */
const isTestClass = matcher('*{Test,Tests,Spec,IT}.{java,kt,scala,groovy,cs,php,swift}', false);

const isConfiguration = matcher(
  `.* .{github,gitea,forgejo,gitlab,circleci,buildkite,ci,husky,cargo,mvn,yarn,devcontainer,config}/** ci/**
  node_modules/** patches/*.patch *.{config,conf,setup,workspace}.* *.{toml,ini,cfg,conf,mk,cmake,lock,lockb,lockfile}
  {package,composer,deno,biome,turbo,nx,angular,pyrightconfig}.{json,jsonc} {ts,js}config*.json npm-shrinkwrap.json
  *[.-]lock.{json,yaml} pnpm-workspace.yaml *requirements*.txt {setup,noxfile,sitecustomize,usercustomize}.py *.pth
  {Make,GNUmake,just,Rake,Gem,Pip,Jenkins}file Taskfile.* Dockerfile* *compose*.{yml,yaml} CMakeLists.txt
  go.{mod,sum,work} build.rs pom.xml *.gradle *.gradle.kts gradle.properties {gradlew,mvnw} *.{csproj,props,targets}
  mix.exs {phpunit,phpstan}.* codecov.yml`,
  true,
);

const PATHS_PER_SLICE = 500;
const CHANGES: Record<string, TouchedFile['change']> = { A: 'added', D: 'deleted' };

/** A file that one of the commands names, such as a script, counts as configuration. */
export function classifierFor(commands: string[]): (path: string) => TouchedFile['kind'] | undefined {
  const words = commands.flatMap((command) => command.match(/[\p{L}\p{N}_./-]+/gu) ?? []);
  const named = new Set(words.map((word) => word.replace(/^(\.|\/workspace)\//, '')));
  return (given) => {
    // The patterns' stars stop at a line break.
    const path = given.replaceAll(/[\n\r\u2028\u2029]/g, '_');
    if (isTest(path) || isTestClass(path)) return 'test';
    return isConfiguration(path) || named.has(path) ? 'configuration' : undefined;
  };
}

/** Read from a repository on the server. What was there before comes first, since a new file weakens least. */
export async function touchedFiles(
  folder: string,
  base: string | undefined,
  commit: string,
  commands: string[],
): Promise<TouchedFile[]> {
  const args = ['diff-tree', '-r', '-z', '--no-renames', '--name-status', base ?? EMPTY_TREE, commit];
  const listing = (await gitBytes(args, { folder })).toString();
  const kindOf = classifierFor(commands);
  const touched: TouchedFile[] = [];
  let seen = 0;
  for (const [, letter = '', path = ''] of listing.matchAll(/(\w)\0([^\0]+)\0/g)) {
    const kind = kindOf(path);
    if (kind) touched.push({ path, kind, change: CHANGES[letter] ?? 'modified' });
    if (++seen % PATHS_PER_SLICE === 0) await setImmediate();
  }
  return touched.sort((one, other) => Number(one.change === 'added') - Number(other.change === 'added'));
}
