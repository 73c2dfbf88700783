import { ChevronRight } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button } from '@/components/ui/button';
import { Checkbox } from '@/components/ui/checkbox';
import { SelectField, TextField } from '@/components/ui/field';
import { type ModelProfile, modelProfile, type ProfileReport } from '@/lib/protocol/models';
import {
  type EndpointDraft,
  modelsIn,
  type ProfileEdits,
  type Rate,
  RATES,
  type TypedRates,
} from './endpoint-draft';

type Props = {
  draft: EndpointDraft;
  /** The profiles that the endpoint had at the draft's address. */
  stored: ProfileReport[];
  onEdit: (change: Partial<EndpointDraft>) => void;
};

/** What few people need to change, folded away. */
export function EndpointDetails({ draft, stored, onEdit }: Props): ReactNode {
  const models = modelsIn(draft);
  const reports = models.flatMap(
    (name) => draft.measured.get(name) ?? stored.find(({ model }) => model === name) ?? [],
  );
  return (
    <div className="divide-y border-y">
      <Fold title="Window and prices">
        <TextField
          label="Context window"
          hint="Left empty, it is the model’s own, up to 200,000."
          type="number"
          min={1000}
          max={10_000_000}
          placeholder="In tokens"
          value={draft.contextTokens}
          onValue={(contextTokens) => onEdit({ contextTokens })}
        />
        {models.map((model) => (
          <RateFields
            key={model}
            model={model}
            rates={draft.rates.get(model) ?? {}}
            onRates={(rates) => onEdit({ rates: new Map(draft.rates).set(model, rates) })}
          />
        ))}
        <p className="text-xs text-muted">
          Prices are in US dollars per million tokens. Left empty, they come from Berth’s catalogue, or the
          cost is shown as unknown.
        </p>
      </Fold>
      {reports.map(({ model, profile }) => {
        const edits = draft.profiles.get(model);
        return (
          <Fold key={model} title={`Profile of ${model}`}>
            <ProfileEditor
              profile={profile}
              edits={edits === undefined ? {} : edits}
              onEdits={(next) => onEdit({ profiles: new Map(draft.profiles).set(model, next) })}
            />
          </Fold>
        );
      })}
    </div>
  );
}

function Fold({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    // The browser cannot point at a wrong field that is folded away.
    <details
      aria-label={title}
      className="group"
      onInvalid={({ currentTarget }) => (currentTarget.open = true)}
    >
      <summary className="flex h-8 cursor-pointer list-none items-center gap-1.5 rounded-sm text-muted hover:text-ink">
        <ChevronRight aria-hidden size={14} className="shrink-0 transition-transform group-open:rotate-90" />
        <span className="truncate">{title}</span>
      </summary>
      <div className="flex flex-col gap-3 pt-1 pb-3">{children}</div>
    </details>
  );
}

type RateProps = { model: string; rates: TypedRates; onRates: (rates: TypedRates) => void };

function RateFields({ model, rates, onRates }: RateProps): ReactNode {
  const begun = Object.values(rates).some(Boolean);
  const field = (rate: Rate, required = false): ReactNode => (
    <TextField
      label={RATES[rate]}
      type="number"
      min={0}
      step="any"
      required={required}
      value={rates[rate] ?? ''}
      onValue={(text) => onRates({ ...rates, [rate]: text })}
    />
  );
  return (
    <fieldset className="grid min-w-0 grid-cols-2 gap-2 text-xs sm:grid-cols-4">
      <legend className="mb-1 font-mono text-muted wrap-anywhere">{model}</legend>
      {field('input', begun)}
      {field('output', begun)}
      {field('cacheRead')}
      {field('cacheWrite')}
    </fieldset>
  );
}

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
    <TextField
      label={label}
      type="number"
      required
      min={bounds.minValue ?? undefined}
      max={bounds.maxValue ?? undefined}
      value={Number.isNaN(value) ? '' : value}
      onValue={(text) => onValue(Number.parseFloat(text))}
    />
  );
}

function choice<Value extends string>(
  label: string,
  schema: { options: Value[] },
  labels: Record<Value, string>,
): Control<Value> {
  const options = schema.options.map((value) => ({ value, label: labels[value] }));
  return (value, onValue) => <SelectField label={label} options={options} value={value} onValue={onValue} />;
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
    <TextField
      label="The model behind this name"
      maxLength={200}
      placeholder="If it is another"
      value={value}
      onValue={onValue}
    />
  ),
};

type ProfileEditorProps = {
  profile: ModelProfile;
  edits: ProfileEdits;
  onEdits: (edits: ProfileEdits) => void;
};

/** The edits hold only what differs, since an admin's word stays above whatever a later test finds. */
function ProfileEditor({ profile, edits, onEdits }: ProfileEditorProps): ReactNode {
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
