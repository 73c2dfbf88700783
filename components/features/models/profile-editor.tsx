import type { ReactNode } from 'react';
import { Button } from '@/components/ui/button';
import { Checkbox } from '@/components/ui/checkbox';
import { Field, Input, Select } from '@/components/ui/field';
import { type ModelProfile, modelProfile } from '@/lib/protocol/models';
import type { ProfileEdits } from './endpoint-draft';

const editable = modelProfile.omit({ sampling: true });

type Values = Required<Omit<ModelProfile, 'sampling'>>;
type Control<Value> = (value: Value, onValue: (value: Value) => void) => ReactNode;

function flag(label: string): Control<boolean> {
  return (value, onValue) => <Checkbox label={label} checked={value} onValue={onValue} />;
}

/** An empty field is NaN, which the form does not submit. */
function tokens(
  label: string,
  bounds: { minValue: number | null; maxValue: number | null },
): Control<number> {
  return (value, onValue) => (
    <Field label={label}>
      <Input
        type="number"
        required
        min={bounds.minValue ?? undefined}
        max={bounds.maxValue ?? undefined}
        value={Number.isNaN(value) ? '' : value}
        onValue={(text) => onValue(Number.parseFloat(text))}
      />
    </Field>
  );
}

function choice<Value extends string>(
  label: string,
  schema: { options: Value[] },
  labels: Record<Value, string>,
): Control<Value> {
  const options = schema.options.map((value) => ({ value, label: labels[value] }));
  return (value, onValue) => (
    <Field label={label}>
      <Select options={options} value={value} onValue={onValue} />
    </Field>
  );
}

const { shape } = modelProfile;

const CONTROLS: { [Name in keyof Values]: Control<Values[Name]> } = {
  contextTokens: tokens('Whole window, in tokens', shape.contextTokens),
  maxOutputTokens: tokens('Longest reply, in tokens', shape.maxOutputTokens),
  tools: flag('Calls tools'),
  images: flag('Reads images'),
  caching: flag('Takes marks for prompt caching'),
  eagerInput: flag('Streams a tool call as it is written'),
  streamUsage: flag('Can be asked for token counts'),
  truncates: flag('Silently cuts long prompts'),
  parallel: flag('Serves side requests without slowing the agent'),
  thinking: choice('Thinking', shape.thinking, {
    adaptive: 'The model decides how much',
    budget: 'Within a budget of tokens',
    none: 'Not asked for',
  }),
  thinkingBack: choice('Earlier thinking is sent back', shape.thinkingBack, {
    never: 'Never',
    bound: 'Until the history is edited',
    kept: 'Always',
    required: 'Always, and with every tool call',
  }),
  outputField: choice('The limit on a reply is sent', shape.outputField, {
    max_tokens: 'As most servers expect',
    max_completion_tokens: 'As OpenAI’s newer models expect',
  }),
  schemas: choice('Tools are described', shape.schemas, {
    full: 'In full',
    plain: 'Without patterns, formats or bounds',
  }),
  callIds: choice('A tool call’s ID', shape.callIds, {
    any: 'Can be anything',
    short: 'Has nine letters or digits',
  }),
  afterResults: choice('Text after tool results goes', shape.afterResults, {
    together: 'In the same message',
    apart: 'In the next message',
    bridged: 'After a short reply from the model',
  }),
  answersAs: (value, onValue) => (
    <Field label="The model behind this name">
      <Input maxLength={200} placeholder="If it is another" value={value} onValue={onValue} />
    </Field>
  ),
};

type Props = { profile: ModelProfile; edits: ProfileEdits; onEdits: (edits: ProfileEdits) => void };

/** The edits hold only what differs, since an admin's word stays above whatever a later test finds. */
export function ProfileEditor({ profile, edits, onEdits }: Props): ReactNode {
  const known: Values = { answersAs: '', ...profile };
  const values: Values = { ...known, ...edits };
  const control = <Name extends keyof Values>(name: Name, value: Values[Name]): ReactNode => (
    <div key={name} className="min-w-0">
      {CONTROLS[name](value, (next) => {
        const changed = { ...edits, [name]: next };
        if (next === known[name]) delete changed[name];
        onEdits(changed);
      })}
    </div>
  );
  const controls = (flags: boolean): ReactNode =>
    editable
      .keyof()
      .options.filter((name) => (typeof known[name] === 'boolean') === flags)
      .map((name) => control(name, values[name]));

  return (
    <>
      {edits && (
        <>
          <div className="grid gap-x-3 gap-y-1 sm:grid-cols-2 [&_label]:font-normal">{controls(true)}</div>
          <div className="grid gap-x-3 gap-y-2 sm:grid-cols-2 [&_label]:text-xs">{controls(false)}</div>
        </>
      )}
      <div className="flex items-center justify-between gap-3">
        <p className="text-xs text-muted">
          {edits
            ? 'Berth finds these out itself. Save a change before you test it.'
            : 'When you save, Berth forgets all that was measured or set for this model.'}
        </p>
        <Button size="sm" onClick={() => onEdits(edits ? null : {})}>
          {edits ? 'Reset profile' : 'Undo reset'}
        </Button>
      </div>
    </>
  );
}
