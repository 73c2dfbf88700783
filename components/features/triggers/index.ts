export { ProjectTriggers } from './project-triggers';
