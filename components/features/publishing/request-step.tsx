import { useMutation } from '@tanstack/react-query';
import { ExternalLink, GitPullRequest } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link } from '@/components/platform/link';
import { useSession } from '@/components/platform/session/session';
import { Banner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { Checkbox } from '@/components/ui/checkbox';
import { Dialog } from '@/components/ui/dialog';
import { Field, Input } from '@/components/ui/field';
import { Form } from '@/components/ui/form';
import { FormActions } from '@/components/ui/form-actions';
import { countOf } from '@/components/ui/format';
import { WritingBox } from '@/components/ui/writing-box';
import { FORGES } from '@/lib/protocol/publishing';
import { MergeStep } from './merge-step';
import { Remark, Step, type StepProps } from './step';

export function RequestStep({ state, publishing }: StepProps): ReactNode {
  const [opening, setOpening] = useState(false);
  const projectId = useSession((view) => view.state?.projectId);
  const { forge, pullRequest, pushedCommit, remote, blocked } = state;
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
          whether it is on GitHub or GitLab.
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
      <Button
        size="sm"
        icon={GitPullRequest}
        disabled={!pushedCommit || Boolean(blocked ?? publishing.pending)}
        onClick={() => setOpening(true)}
      >
        Open {pullRequest ? 'another' : `a ${request}`}
      </Button>
      {opening && (
        <RequestDialog
          state={state}
          publishing={publishing}
          request={request}
          onClose={() => setOpening(false)}
        />
      )}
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
  const [title, setTitle] = useState((subjects.length > 1 && sessionTitle) || subjects[0] || '');
  const [description, setDescription] = useState(
    subjects.length > 1 ? subjects.map((subject) => `- ${subject}`).join('\n') : '',
  );
  const [draft, setDraft] = useState(false);
  const open = useMutation({
    mutationFn: () => publishing.run('pull-request', { title, description, draft }),
    onSuccess: onClose,
  });
  return (
    <Dialog
      title={`Open a ${request}`}
      description={`From ${state.branch} into ${state.base}. If one is open already, you get its link.`}
      onClose={onClose}
    >
      <Form focusFirst onSubmit={open.mutate}>
        <Field label="Title">
          <Input required maxLength={240} value={title} onValue={setTitle} />
        </Field>
        <WritingBox
          label="Description"
          placeholder="Description"
          className="max-h-80 min-h-28"
          value={description}
          onValue={setDescription}
        />
        <Checkbox label="Mark it as a draft" checked={draft} onValue={setDraft} />
        {state.unpushed > 0 && (
          <Banner tone="warning">It will lack {countOf(state.unpushed, 'commit')} until you push.</Banner>
        )}
        <FormActions action={`Open ${request}`} submission={open} onCancel={onClose} />
      </Form>
    </Dialog>
  );
}
