import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { ChevronDown, TriangleAlert } from 'lucide-react';
import { type KeyboardEvent, type ReactNode, useEffect, useId, useRef, useState } from 'react';
import { api } from '@/components/platform/api';
import { routeKey } from '@/components/platform/queries';
import { Button } from '@/components/ui/button';
import { isComposing } from '@/components/ui/composing';
import { Field, Input } from '@/components/ui/field';
import { countOf, formatTokens } from '@/components/ui/format';
import { Listbox, optionId } from '@/components/ui/listbox';
import { Spinner } from '@/components/ui/spinner';
import { useSettled } from '@/components/ui/use-settled';
import type { EndpointTrial, OfferedModels } from '@/lib/protocol/models';
import { describePrice, forAdmin } from './wording';

type Offered = OfferedModels['models'][number];
type Bound = { value: string; onValue: (name: string) => void };

type Props = {
  connection: EndpointTrial;
  /** What has to be entered before the endpoint can be asked. */
  lacking?: string;
  /** The address is a preset's or the stored one, so it cannot be half typed. */
  knownAddress: boolean;
  takesFocus: boolean;
  main: Bound;
  small: Bound;
};

/** An endpoint's two models, chosen from its own list or typed. */
export function ModelFields({
  connection,
  lacking,
  knownAddress,
  takesFocus,
  main,
  small,
}: Props): ReactNode {
  const current = JSON.stringify(connection);
  const settled = useSettled(current) === current;
  // A typed address is asked, and gets the key, only once the person has moved on to the models.
  const [finished, setFinished] = useState<string>();
  const asks = !lacking && (finished === current || (knownAddress && settled));
  const query = useQuery({
    queryKey: routeKey('/model-endpoints/models', {}, current),
    queryFn: ({ signal }) => api.post('/model-endpoints/models', { body: connection, signal }),
    enabled: asks,
    retry: false,
    gcTime: 0,
    // Somebody who comes back may have started the server, or downloaded a model.
    refetchOnWindowFocus: ({ state }) => !state.data?.models.length,
  });
  const shared = { models: query.data?.models ?? [], onFocus: () => setFinished(current) };

  return (
    <div className="flex flex-col gap-1">
      <div className="relative grid gap-3 sm:grid-cols-2">
        <Field label="Main model">
          <ModelInput
            required
            takesFocus={takesFocus}
            placeholder="Search or type a name"
            {...shared}
            {...main}
          />
        </Field>
        <Field label="Small model">
          <ModelInput placeholder="Optional, for chores" {...shared} {...small} />
        </Field>
      </div>
      <div className="flex min-h-6 items-start gap-2 text-xs text-muted">
        <output className="flex min-w-0 flex-1 gap-1.5 py-1 wrap-anywhere">
          <ListState query={query} lacking={lacking} due={knownAddress && query.isPending} />
        </output>
        {asks && (query.isError || query.data?.models.length === 0) && (
          <Button size="sm" onClick={() => void query.refetch()}>
            Ask again
          </Button>
        )}
      </div>
    </div>
  );
}

function ListState({
  query,
  lacking,
  due,
}: {
  query: UseQueryResult<OfferedModels>;
  /** It is asked as soon as the typing pauses. */
  due: boolean;
  lacking?: string;
}): ReactNode {
  if (lacking) return `Enter the ${lacking} to list the models.`;
  if (due || query.isFetching) {
    return (
      <>
        <Spinner className="mt-px" /> Loading its models…
      </>
    );
  }
  if (query.error) {
    return (
      <>
        <TriangleAlert aria-hidden size={14} className="mt-px shrink-0 text-warning" />
        The models could not be listed. {forAdmin(query.error.message)} You can still type a name.
      </>
    );
  }
  if (!query.data) return 'Its models are listed when you choose one.';
  const { models, source } = query.data;
  if (models.length === 0) return 'It has no models yet. Download or load one there, then ask again.';
  const origin = source === 'endpoint' ? 'at this endpoint' : 'in Berth’s catalogue';
  const priced = models.some(({ price }) => price);
  return `${countOf(models.length, 'model')} ${origin}.${priced ? ' Prices are per million tokens.' : ''}`;
}

const STEPS: Record<string, number> = { ArrowDown: 1, ArrowUp: -1, PageDown: 8, PageUp: -8 };

/** Those whose names hold every word. What was typed is always among them: first if it is listed, else last. */
function matching(models: Offered[], typed: string): Offered[] {
  const words = typed.toLowerCase().split(/\s+/);
  const exact = models.find(({ id }) => id === typed);
  const rest = models.filter(
    ({ id }) => id !== typed && words.every((word) => id.toLowerCase().includes(word)),
  );
  return exact ? [exact, ...rest] : [...rest, { id: typed }];
}

type InputProps = Bound & {
  models: Offered[];
  placeholder: string;
  required?: boolean;
  takesFocus?: boolean;
  onFocus: () => void;
};

function ModelInput({ models, value, onValue, takesFocus, onFocus, ...rest }: InputProps): ReactNode {
  const id = useId();
  const input = useRef<HTMLInputElement>(null);
  const [mode, setMode] = useState<'closed' | 'browsing' | 'searching'>('closed');
  const [movedTo, setMovedTo] = useState<string>();
  useEffect(() => {
    if (takesFocus) input.current?.focus();
  }, [takesFocus]);

  const typed = value.trim();
  const searching = mode === 'searching' && typed !== '';
  const items = searching ? matching(models, typed) : models;
  const open = mode !== 'closed' && models.length > 0;
  const wanted = movedTo ?? (searching ? items[0]?.id : typed);
  const active = items.findIndex((item) => item.id === wanted);

  const show = (next: typeof mode): void => {
    setMode(next);
    setMovedTo(undefined);
  };
  const choose = (model?: Offered): void => {
    if (model) onValue(model.id);
    show('closed');
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (isComposing(event.nativeEvent)) return;
    const step = STEPS[event.key];
    if (step && !open) show('browsing');
    else if (step) setMovedTo(items[Math.max(0, Math.min(active + step, items.length - 1))]?.id);
    else if (open && event.key === 'Enter') choose(items[active]);
    else if (open && event.key === 'Escape') show('closed');
    else return;
    event.preventDefault();
  };

  /* oxlint-disable jsx-a11y/prefer-tag-over-role -- a native list cannot show a window and a price */
  return (
    // Side by side, the list is as wide as both fields.
    <div className="max-sm:relative">
      <div className="relative">
        <Input
          ref={input}
          role="combobox"
          aria-expanded={open}
          aria-controls={id}
          aria-activedescendant={open && active >= 0 ? optionId(id, active) : undefined}
          aria-autocomplete="list"
          autoComplete="off"
          maxLength={200}
          className="pr-8 text-ellipsis"
          value={value}
          onValue={(text) => {
            onValue(text);
            show('searching');
          }}
          onFocus={() => {
            onFocus();
            if (rest.required && !typed) show('browsing');
          }}
          onClick={() => mode === 'closed' && show('browsing')}
          onBlur={() => show('closed')}
          onKeyDown={onKeyDown}
          {...rest}
        />
        {models.length > 0 && (
          <ChevronDown
            aria-hidden
            size={14}
            className="pointer-events-none absolute top-2.25 right-2.5 text-muted"
          />
        )}
      </div>
      {open && (
        <Listbox
          id={id}
          aria-label="Models"
          className="absolute inset-x-0 top-full z-10 mt-1 max-h-60 rounded-lg border bg-raised shadow-float"
          items={items}
          keyOf={(model) => model.id}
          active={active}
          onChoose={choose}
        >
          {(model) =>
            models.includes(model) ? (
              <OfferedRow model={model} />
            ) : (
              <span className="truncate text-muted">Use “{model.id}”</span>
            )
          }
        </Listbox>
      )}
    </div>
  );
}

function OfferedRow({ model: { id, contextTokens, price } }: { model: Offered }): ReactNode {
  const figure = 'shrink-0 text-right text-xs text-muted tabular-nums';
  return (
    <>
      <span className="min-w-0 flex-1 truncate">{id}</span>
      {price && <span className={figure}>{describePrice(price)}</span>}
      <span className={`${figure} w-8`}>{contextTokens && formatTokens(contextTokens)}</span>
    </>
  );
}
