import type { InstallationRole } from '@/lib/protocol/accounts';

export const INSTALLATION_ROLES: { value: InstallationRole; label: string; may: string }[] = [
  { value: 'member', label: 'Member', may: 'A member sees only the projects that they add or are added to.' },
  {
    value: 'admin',
    label: 'Admin',
    may: 'An admin runs this console, and can do everything in every project and session, private ones included.',
  },
];
