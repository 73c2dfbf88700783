import type { Feature } from '@/components/platform/feature';
import { FORGE_TOOLS } from './forge-tools';
import { PullRequestInPublish } from './pull-request-view';

export { outgoingHeading, outgoingSubject, OutgoingView } from './outgoing-view';
export { PullRequestBadge } from './pull-request-view';

export const pullRequestsFeature = {
  tools: FORGE_TOOLS,
  slots: { pullRequestDetails: [PullRequestInPublish] },
} satisfies Feature;
