import { cutMiddle } from '@/lib/text/cut';
import { perCommit } from '@/server/session/agent-files/agent-files';
import { Frontmatter } from '@/server/session/agent-files/frontmatter';

const RULES_FILE = 'REVIEW.md';
const MAX_RULES_CHARS = 40_000;
const USUAL_LABELS = ['high-risk', 'needs-refactor', 'needs-tests'];

export interface ReviewRules {
  text: string;
  labels: string[];
  warnings: string[];
}

export const reviewRulesIn = perCommit(async (repository): Promise<ReviewRules> => {
  const { files, warnings } = await repository.read([RULES_FILE]);
  const fields = new Frontmatter(files[0]?.text ?? '');
  return {
    text: cutMiddle(fields.body, MAX_RULES_CHARS),
    labels: fields.list('labels') ?? USUAL_LABELS,
    warnings: [...warnings, ...fields.problems.map((problem) => `${RULES_FILE}: ${problem}.`)],
  };
});
