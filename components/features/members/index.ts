export { HandoverOffers } from './handovers';
export { MembersTab } from './members-tab';
export { Presence } from './sharing-dialog';
export { SharingDialog } from './sharing-dialog';
