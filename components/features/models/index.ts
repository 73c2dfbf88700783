import type { Feature } from '@/components/platform/feature';
import { UsageLine } from './model-picker';
import { ModelOffer, ModelPrompt, ModelSettingsButton, ModelWarning } from './model-prompt';

export { EndpointList } from './endpoint-list';
export { ModelField } from './model-picker';
export { ModelPrompt } from './model-prompt';
export { ProjectModelsTab } from './project-models';

export const modelsFeature = {
  slots: {
    aboveComposer: [ModelPrompt, ModelOffer, ModelWarning],
    belowComposer: [UsageLine],
    failureActions: [ModelSettingsButton],
  },
} satisfies Feature;
