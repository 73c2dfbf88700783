// Fills a new pod's /opt/berth through its init container, so that an image needs nothing of Berth's.
import { readFile } from 'node:fs/promises';
import { FIND_REQUIRED, refuseUnfitImage } from '@/server/sandbox/image-needs';
import { runtimeScripts, serverBinaries } from '@/server/sandbox/runtime-files';
import { type Place, runCommand, shell } from './exec';
import { digest } from './names';
import { DELIVERED, INCOMING } from './pod-spec';

// Node is 100 MB, and would cross the API server at each start. So the image's own is taken if a copy of it runs.
const SURVEY = `take() { cp -L "$(command -v $1)" ${INCOMING}/$1 && ${INCOMING}/"$@"; }
take node -e 'process.getBuiltinModule("http2")' >/dev/null 2>&1 && echo has-node
take rg --version >/dev/null 2>&1 && echo has-rg
${FIND_REQUIRED}
uname -m`;

export async function runtimeVersion(): Promise<string> {
  return digest((await runtimeScripts()).map(({ content }) => content.toString()).join());
}

/** It may be repeated, as when a server died half-way. */
export async function deliverRuntime(
  installer: Place,
  signal: AbortSignal,
  services?: string,
): Promise<void> {
  const found = await runCommand(installer, shell(SURVEY), signal);
  refuseUnfitImage(found);

  const files = await runtimeScripts();
  if (services) files.push({ name: 'services.sh', content: services });
  for (const [name, path] of serverBinaries(found.includes('aarch64') ? 'arm64' : 'x64'))
    if (!found.includes(`has-${name}`)) files.push({ name, content: await readFile(path) });
  await Promise.all(files.map(({ name, content }) => upload(installer, name, Buffer.from(content), signal)));
  // The container may end before this command's status is out. Whether it worked shows in the pod.
  await runCommand(installer, shell(`: > ${DELIVERED}`), signal).catch(() => {});
}

/** It counts bytes, because before Kubernetes 1.30 a command's input cannot be closed by itself. */
function upload(installer: Place, name: string, content: Buffer, signal: AbortSignal): Promise<string> {
  const path = `${INCOMING}/${name}`;
  const script = `rm -f ${path} && head -c ${content.length} > ${path} && chmod 755 ${path}`;
  return runCommand(installer, shell(script), signal, content);
}
