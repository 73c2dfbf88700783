// npm's `prepare`: builds what a package must hold.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from './build/parts.mjs';
import { main, root } from './processes.mjs';
import { installBuildTools } from './setup/dependencies.mjs';

const { env } = process;

/**
 * npm clones a git URL to a temporary folder and runs `npm install` there. Under --global that links the folder
 * into the prefix, and then the folder is deleted: npm reports success and leaves a command that leads nowhere.
 */
function refuseVanishingInstall() {
  const isGitUrl = Boolean(env._PACOTE_NO_PREPARE_);
  if (isGitUrl && env.npm_config_global === 'true' && env.npm_config_install_links !== 'true')
    throw new Error('npm cannot install a git URL globally without --install-links. Add that option.');
}

await main(async () => {
  // Set when npm packs this folder or installs it elsewhere, and not for `npm ci` or `npm install` in it.
  if (!env.npm_package_resolved) return;
  refuseVanishingInstall();
  await installBuildTools();
  await build();
  // Imported late, since it needs the packages.
  const { NOTICES_FILE, thirdPartyNotices } = await import('./build/notices.mjs');
  writeFileSync(join(root, NOTICES_FILE), await thirdPartyNotices());
});
