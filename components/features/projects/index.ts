export { DefaultBranch } from './default-branch';
export { NewProjectDialog } from './new-project-dialog';
export { ProjectToken } from './project-token';
