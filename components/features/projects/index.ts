export { DefaultBranch, ProjectToken } from './git-settings';
export { NewProjectDialog } from './new-project-dialog';
