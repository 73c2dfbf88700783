import { approvalsFeature } from '@/components/features/approvals';
import { browserFeature } from '@/components/features/browser';
import { changesFeature } from '@/components/features/changes';
import { chatFeature } from '@/components/features/chat';
import { checkpointsFeature } from '@/components/features/checkpoints';
import { codeToolsFeature } from '@/components/features/code-tools';
import { commandsFeature } from '@/components/features/commands';
import { filesFeature } from '@/components/features/files';
import { followUpFeature } from '@/components/features/follow-up';
import { hooksFeature } from '@/components/features/hooks';
import { instructionsFeature } from '@/components/features/instructions';
import { jobsFeature } from '@/components/features/jobs';
import { mcpFeature } from '@/components/features/mcp';
import { modelsFeature } from '@/components/features/models';
import { plansFeature } from '@/components/features/plans';
import { previewsFeature } from '@/components/features/previews';
import { proofsFeature } from '@/components/features/proofs';
import { publishingFeature } from '@/components/features/publishing';
import { pullRequestsFeature } from '@/components/features/pull-requests';
import { reviewFeature } from '@/components/features/review';
import { servicesFeature } from '@/components/features/services';
import { setupFeature } from '@/components/features/setup';
import { setupProposalsFeature } from '@/components/features/setup-proposals';
import { skillsFeature } from '@/components/features/skills';
import { spendingFeature } from '@/components/features/spending';
import { startFeature } from '@/components/features/start';
import { subagentsFeature } from '@/components/features/subagents';
import { teamFeature } from '@/components/features/team';
import { terminalsFeature } from '@/components/features/terminals';
import { webFeature } from '@/components/features/web';
import type { Feature, RowItems } from '@/components/platform/feature';

/** Views, and what shares a slot, are shown in this order. */
const features = [
  chatFeature,
  approvalsFeature,
  checkpointsFeature,
  codeToolsFeature,
  browserFeature,
  commandsFeature,
  hooksFeature,
  skillsFeature,
  subagentsFeature,
  reviewFeature,
  webFeature,
  plansFeature,
  modelsFeature,
  spendingFeature,
  setupFeature,
  servicesFeature,
  setupProposalsFeature,
  startFeature,
  jobsFeature,
  filesFeature,
  changesFeature,
  publishingFeature,
  pullRequestsFeature,
  proofsFeature,
  teamFeature,
  instructionsFeature,
  previewsFeature,
  terminalsFeature,
  mcpFeature,
  followUpFeature,
] as const;

type Drawn<Each> = Each extends { rows: infer Rows } ? keyof Rows : never;
type Undrawn = Exclude<keyof RowItems, Drawn<(typeof features)[number]>>;

/** It does not compile while a kind of row has no feature that draws it. */
export const FEATURES: [Undrawn] extends [never] ? readonly Feature[] : { noFeatureDraws: Undrawn } =
  features;
