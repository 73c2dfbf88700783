export { NetworkTab } from './network-tab';
