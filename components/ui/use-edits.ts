import { useState } from 'react';

type Edits<Fields> = {
  edits: Partial<Fields>;
  changed: boolean;
  edit: (more: Partial<Fields>) => void;
  /** Call it with the edits that were saved. Any that were made while the save was on its way stay. */
  settle: (saved: Partial<Fields>) => void;
};

/** What a person has changed in a settings form, to lay over the stored values. */
export function useEdits<Fields extends object>(): Edits<Fields> {
  const [edits, setEdits] = useState<Partial<Fields>>({});
  return {
    edits,
    changed: Object.keys(edits).length > 0,
    edit: (more) => setEdits((before) => ({ ...before, ...more })),
    settle: (saved) =>
      setEdits((before) => {
        const left = { ...before };
        for (const name in saved) if (left[name] === saved[name]) delete left[name];
        return left;
      }),
  };
}
