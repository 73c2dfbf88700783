// Browser notifications for new requests. Tabs agree through local storage on which ones a person knows of.
import { type RefObject, useEffect } from 'react';
import { z } from 'zod';
import { browserStorage } from '@/components/platform/browser-storage';
import { navigate } from '@/components/platform/link';
import { titleOf } from '@/components/platform/session/session-status';
import type { InboxEntry } from '@/lib/protocol/approvals';
import { withHiddenRevealed } from '@/lib/text/hidden-characters';
import { headingOf, subjectOf } from './wording';

/** Time for a tab that has the card in view to say so. */
const SEEN_WITHIN_MS = 1000;
const REMEMBERED = 200;
const BODY_CHARS = 200;

const storage = browserStorage('berth:approvals:');
const shown = new Map<string, Notification>();

/** Whether it was news. */
function markKnown(id: string): boolean {
  const known = storage.read('known', z.array(z.string())) ?? [];
  if (known.includes(id)) return false;
  storage.write('known', [...known, id].slice(-REMEMBERED));
  return true;
}

/** Spares a person the notification for a card that is in front of them. */
export function useSeen(id: string, card: RefObject<HTMLElement | null>): void {
  useEffect(() => {
    const observer = new IntersectionObserver((sightings) => {
      const inView = sightings.some(
        ({ isIntersecting, target }) => isIntersecting && !target.closest('[inert]'),
      );
      if (inView && document.hasFocus()) markKnown(id);
    });
    if (card.current) observer.observe(card.current);
    return () => observer.disconnect();
  }, [id, card]);
}

/** Browsers offer notifications only to pages on HTTPS or localhost. */
export function notificationPermission(): NotificationPermission | 'unavailable' {
  return isSecureContext && 'Notification' in window ? Notification.permission : 'unavailable';
}

export function announce(entry: InboxEntry, stillWaits: () => boolean): void {
  if (notificationPermission() !== 'granted') return;
  setTimeout(() => {
    const notifyOnce = (): void => {
      if (stillWaits() && markKnown(entry.id)) notify(entry);
    };
    // Chrome on Android takes notifications from service workers alone, and throws. The badge remains.
    navigator.locks.request('berth:approvals', notifyOnce).catch(() => undefined);
  }, SEEN_WITHIN_MS);
}

export function retract(id: string): void {
  shown.get(id)?.close();
  shown.delete(id);
}

function notify({ id, request, project, session, rights }: InboxEntry): void {
  const subject = withHiddenRevealed(subjectOf(request).slice(0, BODY_CHARS));
  const place = `${project.name} / ${rights.view ? titleOf(session) : session.owner.name}`;
  const notification = new Notification(headingOf(request), { body: `${subject}\n${place}`.trim(), tag: id });
  notification.addEventListener('click', () => {
    window.focus();
    navigate(rights.view ? `/sessions/${session.id}${request.kind === 'plan' ? '/plan' : ''}` : '/inbox');
    retract(id);
  });
  shown.set(id, notification);
}
