import { createContext, use } from 'react';
import type { User } from '@/lib/protocol/accounts';

export const UserContext = createContext<User | null>(null);

/** The person who is signed in. */
export function useUser(): User {
  const user = use(UserContext);
  if (!user) throw new Error('useUser works only on a page that requires sign-in.');
  return user;
}
