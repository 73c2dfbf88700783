import type { Audience } from '@/lib/protocol/shares';

export const AUDIENCES: Record<Audience, { label: string; meaning: string }> = {
  team: { label: 'Team', meaning: 'Anyone who has the link and is signed in to this Berth.' },
  public: { label: 'Public', meaning: 'Anyone who has the link, without signing in.' },
};
