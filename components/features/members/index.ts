export { HandoverOffers } from './handover-offers';
export { MembersTab } from './members-tab';
export { Presence } from './presence';
export { SharingDialog } from './sharing-dialog';
