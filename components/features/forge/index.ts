export { ProjectForge } from './forge-settings';
