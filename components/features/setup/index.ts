import type { Feature } from '@/components/platform/feature';
import { SetupPanel } from './setup-panel';

export { SandboxPolicySettings } from './sandbox-policy';
export { SetupTab } from './setup-tab';

export const setupFeature = {
  slots: { aboveComposer: [SetupPanel] },
} satisfies Feature;
