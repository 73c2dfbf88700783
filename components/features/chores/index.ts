export { DRAFT_TITLES, DraftDialog } from './draft-dialog';
