import { useQuery } from '@tanstack/react-query';
import { ExternalLink, GitMerge, GitPullRequest } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Slot } from '@/components/platform/feature';
import { Link } from '@/components/platform/link';
import { apiQuery } from '@/components/platform/queries';
import { useSession } from '@/components/platform/session/session';
import { useSessionRights } from '@/components/platform/session/session-rights';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { Banner, ErrorBanner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { Checkbox } from '@/components/ui/checkbox';
import { Opens } from '@/components/ui/dialog';
import { SelectField, TextField } from '@/components/ui/field';
import { FormDialog, useFields } from '@/components/ui/form';
import { countOf } from '@/components/ui/format';
import { WritingBox } from '@/components/ui/writing-box';
import { FORGES } from '@/lib/protocol/forge';
import { isOpen } from '@/lib/protocol/pull-requests';
import { Outcome, Remark, Step, type StepProps } from './step';

export function RequestStep({ state, publishing }: StepProps): ReactNode {
  const projectId = useSession((view) => view.state?.projectId);
  const { forge, pullRequest, pushedCommit, remote, blocked } = state;
  const followed = useQuery(apiQuery('/sessions/{id}/pull-request', { id: useWorkspace().sessionId })).data
    ?.pullRequest;
  if (!remote) return <MergeStep state={state} publishing={publishing} />;
  if (remote.startsWith('/')) return null;
  if (!forge) {
    return (
      <Step title="Review">
        <Remark>
          To open pull requests, say in the{' '}
          <Link href={`/projects/${projectId}/settings`} className="text-accent underline">
            project’s settings
          </Link>{' '}
          whether it is on GitHub, GitLab or Gitea.
        </Remark>
      </Step>
    );
  }
  const { name, request, sign } = FORGES[forge];
  return (
    <Step title="Review" note={pushedCommit ? undefined : 'Push first'}>
      {pullRequest && (
        <a
          href={pullRequest.url}
          target="_blank"
          rel="noreferrer"
          className="flex items-center gap-1.5 rounded text-accent hover:underline"
        >
          <ExternalLink aria-hidden size={13} className="shrink-0" />
          {name} {request} {sign}
          {pullRequest.number}
        </a>
      )}
      <Slot name="pullRequestDetails" props={{ state }} />
      {!(followed && isOpen(followed)) && (
        <Opens
          dialog={(close) => (
            <RequestDialog state={state} publishing={publishing} request={request} onClose={close} />
          )}
        >
          <Button
            size="sm"
            icon={GitPullRequest}
            disabled={!pushedCommit || Boolean(blocked ?? publishing.pending)}
          >
            Open {pullRequest ? 'another' : `a ${request}`}
          </Button>
        </Opens>
      )}
      {publishing.last.warning && <Outcome publishing={publishing} of={['pull-request']} />}
    </Step>
  );
}

function RequestDialog({
  state,
  publishing,
  request,
  onClose,
}: StepProps & { request: string; onClose: () => void }): ReactNode {
  const sessionTitle = useSession((view) => view.state?.title);
  const subjects = state.commits
    .filter(({ pushed, subject }) => pushed && !subject.startsWith('Merge '))
    .map(({ subject }) => subject)
    .toReversed();
  const query = useQuery(apiQuery('/sessions/{id}/publish/templates', { id: useWorkspace().sessionId }));
  const templates = query.data?.templates ?? [];
  const [chosen, setChosen] = useState<string>();
  const template = templates.find(({ path, usual }) => (chosen === undefined ? usual : path === chosen));
  const summary = subjects.length > 1 ? subjects.map((subject) => `- ${subject}`).join('\n') : '';
  const { values, bind } = useFields({
    title: (subjects.length > 1 && sessionTitle) || subjects[0] || '',
    description: template?.text ?? summary,
    draft: false,
  });
  return (
    <FormDialog
      title={`Open a ${request}`}
      description={`From ${state.branch} into ${state.base}. If one is open already, you get its link.`}
      action={`Open ${request}`}
      focusFirst
      onSubmit={() => publishing.run('pull-request', values)}
      onClose={onClose}
    >
      <TextField label="Title" required maxLength={240} {...bind('title')} />
      {templates.some(({ usual }) => !usual) && (
        <SelectField
          label="Template"
          options={[
            ...(templates[0]?.usual ? [] : [{ value: '', label: 'None' }]),
            ...templates.map(({ path }) => ({ value: path, label: path.slice(path.lastIndexOf('/') + 1) })),
          ]}
          value={template?.path ?? ''}
          disabled={values.description !== '' && values.description !== (template?.text ?? summary)}
          onValue={(path) => {
            setChosen(path);
            bind('description').onValue(templates.find((one) => one.path === path)?.text ?? summary);
          }}
        />
      )}
      <WritingBox
        label="Description"
        placeholder="Description"
        className="max-h-80 min-h-28"
        {...bind('description')}
      />
      <Remark>A link to this session is added, with its plan and its proof if it has them.</Remark>
      <ErrorBanner error={query.error} />
      <Checkbox label="Mark it as a draft" checked={values.draft} onValue={bind('draft').onValue} />
      {state.unpushed > 0 && (
        <Banner tone="warning">It will lack {countOf(state.unpushed, 'commit')} until you push.</Banner>
      )}
    </FormDialog>
  );
}

/** With no remote, this is how later sessions come to start from the work. */
function MergeStep({ state, publishing }: StepProps): ReactNode {
  const maintains = useSessionRights()?.maintain === true;
  const { pushedCommit, defaultBranch, isMerged, blocked } = state;
  return (
    <Step title="Merge" note={isMerged ? 'Merged' : pushedCommit ? undefined : 'Push first'}>
      <Button
        size="sm"
        icon={GitMerge}
        disabled={!maintains || !pushedCommit || isMerged || Boolean(blocked ?? publishing.pending)}
        busy={publishing.pending === 'fast-forward'}
        onClick={() => pushedCommit && publishing.start('fast-forward', { commit: pushedCommit })}
      >
        Merge into {defaultBranch}
      </Button>
      <Remark>
        New sessions start from {defaultBranch}.{!maintains && ' Only a maintainer can merge into it.'}
      </Remark>
      <Outcome publishing={publishing} of={['fast-forward']} />
    </Step>
  );
}
