import { prompt } from '@/server/platform/prompts';
import { type Command, say } from '@/server/session/command';
import { REVIEW_TYPE, reviewsPull } from './reviewer';
import { workspaceChanges } from './workspace-changes';

export const reviewCommand: Command = {
  name: 'review',
  argumentHint: '[what to look for]',
  description: "Have a read-only reviewer check the session's changes",
  afterWork: true,
  suits: (row) => !reviewsPull(row),
  async answer({ session }) {
    const { baseCommit, status } = session.row;
    if (reviewsPull(session.row))
      return say('refused', 'This session reviews a pull request. Ask its reviewer in plain words.');
    // A turn under way may yet change something.
    if (status === 'running' || status === 'waiting') return undefined;
    const { total } = await workspaceChanges(session.workspace, baseCommit).list();
    return total === 0 ? say('refused', 'Nothing has changed since this session began.') : undefined;
  },
  deliver: (wishes) => ({ text: prompt('review/command', { type: REVIEW_TYPE.name, wishes }).trimEnd() }),
};
