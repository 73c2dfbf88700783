export { ActingAs, LinkedAccounts, OwnForgeAccounts } from './accounts';
export { ForgeApplications } from './applications';
export { type PickedRepository, RepositoryPicker } from './repository-picker';
