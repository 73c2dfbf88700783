export { NewSessionDialog } from './new-session-dialog';
export { SessionList } from './session-list';
