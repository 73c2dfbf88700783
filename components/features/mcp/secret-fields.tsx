import { Plus, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { Banner } from '@/components/ui/banner';
import { Button, IconButton } from '@/components/ui/button';
import { Input } from '@/components/ui/field';
import type { TypedSecret } from './server-draft';

type Props = { local: boolean; secrets: TypedSecret[]; onSecrets: (secrets: TypedSecret[]) => void };

/** A stdio server's variables, or a remote one's headers. */
export function SecretFields({ local, secrets, onSecrets }: Props): ReactNode {
  const kind = local ? 'Variable' : 'Header';
  return (
    <fieldset className="flex min-w-0 flex-col gap-1.5">
      <legend className="mb-1 font-medium">{kind}s</legend>
      {local ? (
        <Banner tone="warning">
          The agent can read this server’s environment, and so can anyone who works in its sessions. Keep a
          secret from them by using a remote server.
        </Banner>
      ) : (
        <p className="text-xs text-muted">
          Stored encrypted and never shown again. They never enter a sandbox.
        </p>
      )}
      {secrets.map((secret, index) => (
        <div key={index} className="flex items-center gap-1.5">
          <Input
            required
            aria-label={`${kind} ${index + 1} name`}
            placeholder={local ? 'API_TOKEN' : 'Authorization'}
            readOnly={secret.stored}
            value={secret.name}
            onValue={(name) => onSecrets(secrets.with(index, { ...secret, name }))}
          />
          <Input
            type="password"
            autoComplete="new-password"
            aria-label={`${kind} ${index + 1} value`}
            placeholder={secret.stored ? 'Unchanged' : 'Value'}
            value={secret.value}
            onValue={(value) => onSecrets(secrets.with(index, { ...secret, value }))}
          />
          <IconButton
            size="sm"
            icon={X}
            label={`Remove ${kind.toLowerCase()} ${index + 1}`}
            onClick={() => onSecrets(secrets.toSpliced(index, 1))}
          />
        </div>
      ))}
      <Button
        size="sm"
        icon={Plus}
        className="self-start"
        onClick={() => onSecrets([...secrets, { name: '', value: '', stored: false }])}
      >
        Add {kind.toLowerCase()}
      </Button>
    </fieldset>
  );
}
