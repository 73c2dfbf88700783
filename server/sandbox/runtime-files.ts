import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { packageFile } from '@/server/platform/package-files';
import { SandboxError } from './sandbox';

/** One of the bundled programs that run inside a sandbox. */
export async function readProgram(
  name: 'executor.mjs' | 'relay.mjs' | 'docker.mjs' | 'pdf.mjs' | 'browser.mjs',
): Promise<Buffer> {
  const path = name === 'browser.mjs' ? packageFile('dist', name) : packageFile('dist', 'executor', name);
  return readFile(path).catch(() => {
    throw new SandboxError(`${path} is missing. Run: npm run build`);
  });
}

/** The static Linux ripgrep for this processor, if npm installed it. */
export function packagedRipgrep(arch: string): string | undefined {
  try {
    const wrapper = createRequire(packageFile('package.json')).resolve('@vscode/ripgrep');
    return createRequire(wrapper).resolve(`@vscode/ripgrep-linux-${arch}/bin/rg`);
  } catch {
    return undefined;
  }
}

/** What a container needs to fill /opt/berth, but for Node and ripgrep. */
export async function runtimeScripts(): Promise<{ name: string; content: Buffer | string }[]> {
  const script = await readFile(packageFile('docker', 'install-runtime.sh'), 'utf8');
  return [
    { name: 'install.sh', content: script.replaceAll('\r\n', '\n') },
    { name: 'executor.mjs', content: await readProgram('executor.mjs') },
    { name: 'relay.mjs', content: await readProgram('relay.mjs') },
    { name: 'docker.mjs', content: await readProgram('docker.mjs') },
  ];
}

/** Those that may run on this processor. A Mac has none, and the image's own are used. */
export function serverBinaries(arch: string): Map<string, string> {
  const binaries = new Map<string, string>();
  if (process.platform === 'linux' && process.arch === arch) binaries.set('node', process.execPath);
  const ripgrep = packagedRipgrep(arch);
  if (ripgrep) binaries.set('rg', ripgrep);
  return binaries;
}
