import { ChevronRight } from 'lucide-react';
import type { ReactNode } from 'react';
import { Field, Input } from '@/components/ui/field';
import type { ProfileReport } from '@/lib/protocol/models';
import { type EndpointDraft, modelsIn, type Rate, RATES, type TypedRates } from './endpoint-draft';
import { ProfileEditor } from './profile-editor';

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
        <Field label="Context window" hint="Left empty, it is the model’s own, up to 200,000.">
          <Input
            type="number"
            min={1000}
            max={10_000_000}
            placeholder="In tokens"
            value={draft.contextTokens}
            onValue={(contextTokens) => onEdit({ contextTokens })}
          />
        </Field>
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
    <Field label={RATES[rate]}>
      <Input
        type="number"
        min={0}
        step="any"
        required={required}
        value={rates[rate] ?? ''}
        onValue={(text) => onRates({ ...rates, [rate]: text })}
      />
    </Field>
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
