/** Where to go after signing in: the page asked for, provided that it is on this site. */
export function returnUrl(signInUrl: string): string {
  const here = new URL(signInUrl);
  try {
    const next = new URL(here.searchParams.get('next') ?? '/', here);
    if (next.origin === here.origin && next.protocol === here.protocol) return next.href;
  } catch {
    // Not an address at all.
  }
  return `${here.origin}/`;
}
