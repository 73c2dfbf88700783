export { HandoverOffers } from './handovers';
export { MembersTab } from './members-tab';
export { Presence } from './presence';
export { SharingDialog } from './sharing-dialog';
