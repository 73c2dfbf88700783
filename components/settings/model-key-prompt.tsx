import { type ReactNode, useState } from 'react';
import { useUser } from '@/components/state/account';
import { useInstallation } from '@/components/state/installation';
import { Banner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { ModelDialog } from './model-dialog';

/** Asks for a model key while the installation has none. */
export function ModelKeyPrompt(): ReactNode {
  const status = useInstallation()?.model;
  const isAdmin = useUser().role === 'admin';
  const [editing, setEditing] = useState(false);
  if (!status || status.configured) return null;

  const add = (
    <Button size="sm" onClick={() => setEditing(true)}>
      Add a key
    </Button>
  );
  return (
    <>
      <Banner actions={isAdmin && add}>
        The agent needs a model API key.{' '}
        {isAdmin ? 'Everything else works without one.' : 'Ask an admin to add one.'}
      </Banner>
      {editing && <ModelDialog status={status} onClose={() => setEditing(false)} />}
    </>
  );
}
