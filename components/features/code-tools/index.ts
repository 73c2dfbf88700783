import type { Feature } from '@/components/platform/feature';
import { CODE_TOOLS } from './code-views';

export { CellCode } from './code-views';

export const codeToolsFeature = {
  tools: CODE_TOOLS,
} satisfies Feature;
