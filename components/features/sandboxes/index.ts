export { backendLabel, SandboxLacks } from './sandbox-facts';
export { SandboxesTab } from './sandboxes-tab';
