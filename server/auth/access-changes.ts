import { Listeners } from '@/server/platform/listeners';

/**
 * Tells whatever stays open, such as a socket, to run its access check again.
 * Announce a change to who may do what once it is stored.
 */
export class AccessChanges extends Listeners {}
