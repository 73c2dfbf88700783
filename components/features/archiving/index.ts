export { ArchivedBanner, ArchiveDialog, useArchiving } from './archive';
export { DeleteSessionDialog } from './delete-session-dialog';
