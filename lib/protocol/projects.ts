import { z } from 'zod';
import { pastedSecret } from './pasted-secret';

export const projectRole = z.enum(['maintainer', 'developer', 'reviewer']);
export type ProjectRole = z.infer<typeof projectRole>;

export const MAX_PLAN_APPROVALS = 20;
const planApprovals = z
  .number()
  .int()
  .min(0)
  .max(MAX_PLAN_APPROVALS)
  .describe("How many people other than a session's owner must approve its plan");

export const project = z.object({
  id: z.string(),
  name: z.string(),
  gitUrl: z.string().nullable(),
  defaultBranch: z.string(),
  defaultBranchChosen: z.boolean().describe("By a maintainer; otherwise it follows the remote's"),
  planApprovals,
  role: projectRole.describe("The caller's; an admin counts as a maintainer"),
  createdAt: z.string(),
});
export type Project = z.infer<typeof project>;
export const projectList = z.object({ projects: z.array(project) });

export const gitCredential = z.union(
  [
    pastedSecret.min(1).describe('An access token'),
    z.object({ token: pastedSecret.min(1), username: z.string().optional() }),
    z.object({ deployKeyId: z.string() }),
  ],
  'Expected a token, {token, username} or {deployKeyId}',
);
export type GitCredential = z.infer<typeof gitCredential>;

export const newProject = z.object({
  name: z.string().trim().min(1).max(100),
  gitUrl: z.string().trim().max(2000).optional().describe('A git URL, or for admins a folder on the server'),
  credential: gitCredential.optional(),
});
export type NewProject = z.infer<typeof newProject>;

export const newCredential = z.object({ credential: gitCredential });

export const projectChanges = z.object({
  planApprovals: planApprovals.optional(),
  defaultBranch: z
    .string()
    .min(1)
    .max(1000)
    .nullable()
    .optional()
    .describe("With null it follows the remote's again"),
});

export const membership = z.object({ role: projectRole });

export const deployKey = z.object({ id: z.string(), publicKey: z.string() });
export const branchList = z.object({ branches: z.array(z.string()), defaultBranch: z.string() });
