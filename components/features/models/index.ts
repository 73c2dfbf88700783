import type { Feature } from '@/components/platform/feature';
import { ModelPrompt, ModelSettingsButton } from './model-prompt';
import { ModelOffer, ModelWarning } from './model-warning';
import { UsageLine } from './usage-line';

export { EndpointList } from './endpoint-list';
export { ModelField } from './model-field';
export { ModelPrompt } from './model-prompt';
export { ProjectModelsTab } from './project-models';

export const modelsFeature = {
  slots: {
    aboveComposer: [ModelPrompt, ModelOffer, ModelWarning],
    belowComposer: [UsageLine],
    failureActions: [ModelSettingsButton],
  },
} satisfies Feature;
