import { useMutation, useQuery } from '@tanstack/react-query';
import { clsx } from 'clsx';
import { type ReactNode, useState } from 'react';
import { useUser } from '@/components/platform/account';
import { api, hasStatus } from '@/components/platform/api';
import { apiQuery, queries } from '@/components/platform/queries';
import { ErrorBanner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { Form } from '@/components/ui/form';
import { Loaded } from '@/components/ui/loaded';
import { Section } from '@/components/ui/section';
import { WritingBox } from '@/components/ui/writing-box';
import { MAX_WRITTEN_CHARS, type WrittenInstructions } from '@/lib/protocol/knowledge';

export function OrganisationInstructions(): ReactNode {
  return (
    <InstructionsSection
      route="/instructions"
      title="Organisation instructions"
      description="Every agent in every project gets these. Running agents hear of a change at their next step."
      placeholder="For example: Add no dependency under a copyleft licence."
    />
  );
}

export function OwnInstructions(): ReactNode {
  return (
    <InstructionsSection
      route="/users/{id}/instructions"
      title="Your instructions"
      description="The agents of your sessions get these. Whoever can see one of those sessions can read them."
      placeholder="For example: Answer in German, and keep it short."
    />
  );
}

type Props = {
  route: '/instructions' | '/users/{id}/instructions';
  title: string;
  description: string;
  placeholder: string;
};

function InstructionsSection(props: Props): ReactNode {
  const { route, title, description } = props;
  const query = useQuery(apiQuery(route, { id: useUser().id }));
  return (
    <Section title={title} description={description}>
      <Loaded query={query} what="instructions">
        {(saved) => <InstructionsForm {...props} saved={saved} />}
      </Loaded>
    </Section>
  );
}

function InstructionsForm({
  route,
  title,
  placeholder,
  saved,
}: Props & { saved: WrittenInstructions }): ReactNode {
  const { id } = useUser();
  /** Keeps the version that it began from, whatever is fetched meanwhile. */
  const [draft, setDraft] = useState<WrittenInstructions>();
  const { text, version } = draft ?? saved;
  const save = useMutation({
    mutationFn: (change: { text: string; version?: string }) => api.put(route, { id, body: change }),
    onSuccess(answer, sent) {
      queries.setQueryData(apiQuery(route, { id }).queryKey, answer);
      setDraft((typed) =>
        typed && typed.text !== sent.text ? { ...typed, version: answer.version } : undefined,
      );
    },
  });
  const overtaken = hasStatus(save.error, 409);
  const tooLong = text.length > MAX_WRITTEN_CHARS;
  const savable = (text !== saved.text || overtaken) && !tooLong;
  const submit = (): void => {
    if (savable) save.mutate({ text, version: overtaken ? undefined : version });
  };
  const discard = (): void => {
    setDraft(undefined);
    save.reset();
    void queries.invalidateQueries(apiQuery(route, { id }));
  };

  return (
    <div className="p-3">
      <Form onSubmit={submit}>
        <WritingBox
          label={title}
          value={text}
          placeholder={placeholder}
          className="max-h-[60vh] min-h-28"
          onValue={(typed) => setDraft({ text: typed, version })}
          onSubmit={submit}
        />
        <ErrorBanner error={save.error} />
        <div className="flex flex-wrap items-center gap-2">
          <Button type="submit" variant="primary" disabled={!savable} busy={save.isPending}>
            {overtaken ? 'Replace theirs' : 'Save instructions'}
          </Button>
          {draft && <Button onClick={discard}>Discard</Button>}
          <output className="text-xs text-muted">{save.isSuccess && !draft && 'Saved'}</output>
          <span className={clsx('ml-auto text-xs tabular-nums', tooLong ? 'text-danger' : 'text-muted')}>
            {text.length.toLocaleString('en')} of {MAX_WRITTEN_CHARS.toLocaleString('en')} characters
          </span>
        </div>
      </Form>
    </div>
  );
}
