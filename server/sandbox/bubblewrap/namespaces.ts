import { readFile } from 'node:fs/promises';

const APPARMOR_SWITCH = '/proc/sys/kernel/apparmor_restrict_unprivileged_userns';
/** Ubuntu's own profile. It gives the right to bubblewrap alone, and not to what runs inside. */
const APPARMOR_STEP = [
  'sudo apt-get install -y apparmor-profiles',
  'sudo cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/',
  'sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict',
].join(' && ');

/** What to do on this machine when bubblewrap may not create namespaces. */
export async function namespaceRemedy(apparmorSwitch = APPARMOR_SWITCH): Promise<string> {
  const restricted = (await readFile(apparmorSwitch, 'utf8').catch(() => '')).trim() === '1';
  return restricted
    ? `AppArmor withholds that here, as on Ubuntu 24.04. Start Docker, or run: ${APPARMOR_STEP}`
    : 'Allow that, or start Docker.';
}
