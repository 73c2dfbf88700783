import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { api } from '@/components/platform/api';
import { Field, Input } from '@/components/ui/field';
import { Form } from '@/components/ui/form';
import { SaveRow } from '@/components/ui/save-row';
import { Section } from '@/components/ui/section';
import type { Project } from '@/lib/protocol/projects';

/** For a token that has expired, or that may only read. */
export function ProjectToken({ project }: { project: Project }): ReactNode {
  const [token, setToken] = useState('');
  const replace = useMutation({
    mutationFn: (credential: string) =>
      api.put('/projects/{id}/credential', { id: project.id, body: { credential } }),
    onSuccess: (_answer, sent) => setToken((typed) => (typed === sent ? '' : typed)),
  });
  if (project.role !== 'maintainer' || !project.gitUrl?.startsWith('http')) return null;
  return (
    <Section
      title="Git access"
      description="The server fetches and pushes with one token, which it never shows."
    >
      <div className="max-w-xl p-4">
        <Form onSubmit={() => replace.mutate(token)}>
          <Field label="New access token" hint="To push, it needs write access to the repository.">
            <Input type="password" autoComplete="off" required value={token} onValue={setToken} />
          </Field>
          <SaveRow action="Replace token" changed={token !== ''} save={replace} />
        </Form>
      </div>
    </Section>
  );
}
