// The public registries of each package ecosystem, so that one answer can allow an install's hosts together.

export interface Ecosystem {
  name: string;
  /** Only hosts that serve packages. One that takes anybody's files, such as a cloud's storage, still asks. */
  hosts: string[];
}

export const ECOSYSTEMS: Ecosystem[] = [
  { name: 'npm', hosts: ['registry.npmjs.org', 'registry.yarnpkg.com', 'repo.yarnpkg.com'] },
  { name: 'Python', hosts: ['pypi.org', 'files.pythonhosted.org'] },
  { name: 'Go', hosts: ['proxy.golang.org', 'sum.golang.org'] },
  { name: 'Rust', hosts: ['index.crates.io', 'static.crates.io', 'static.rust-lang.org'] },
  {
    name: 'Java',
    hosts: [
      'repo.maven.apache.org',
      'repo1.maven.org',
      'plugins.gradle.org',
      'plugins-artifacts.gradle.org',
      'services.gradle.org',
    ],
  },
];

export function ecosystemOf(host: string): Ecosystem | undefined {
  return ECOSYSTEMS.find(({ hosts }) => hosts.includes(host));
}

/** The allow rules that open all of its registries. */
export function registryRules({ hosts }: Ecosystem): string[] {
  return hosts.map((host) => `WebFetch(domain:${host})`);
}
