import { Check, CircleAlert, CircleCheck, type LucideIcon, Minus, TriangleAlert } from 'lucide-react';
import { type ComponentProps, type ReactNode, useEffect, useRef, useState } from 'react';
import { api } from '@/components/platform/api';
import { refreshModels } from '@/components/platform/models';
import { Banner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { formatDuration } from '@/components/ui/format';
import { useNow } from '@/components/ui/use-now';
import { messageOf } from '@/lib/protocol/errors';
import type { EndpointTrial, TrialResult } from '@/lib/protocol/models';
import { describePrice, describeWindow, forAdmin } from './wording';

interface Progress {
  results: TrialResult[];
  running?: { model: string; place: number; of: number; since: number };
  error?: string;
}

interface Trial extends Progress {
  start: (settings: EndpointTrial, models: string[]) => Promise<void>;
  /** Keeps the results that have come. */
  stop: () => void;
  reset: () => void;
}

/** Tests one model at a time, so that each result shows as it comes. Leaving ends the test. */
export function useTrial(onResult?: (result: TrialResult) => void): Trial {
  const [progress, setProgress] = useState<Progress>({ results: [] });
  const current = useRef<AbortController>(undefined);
  useEffect(() => () => current.current?.abort(), []);

  const start = async (settings: EndpointTrial, models: string[]): Promise<void> => {
    current.current = new AbortController();
    const { signal } = current.current;
    let results: TrialResult[] = [];
    try {
      for (const [index, model] of models.entries()) {
        setProgress({ results, running: { model, place: index + 1, of: models.length, since: Date.now() } });
        const body = { ...settings, model, smallModel: model };
        const answer = await api.post('/model-endpoints/test', { body, signal });
        signal.throwIfAborted();
        results = [...results, ...answer.results];
        for (const result of answer.results) onResult?.(result);
      }
      setProgress({ results });
    } catch (error) {
      if (!signal.aborted) setProgress({ results, error: messageOf(error) });
    }
    // The test has stored what it measured.
    await refreshModels();
  };
  const end = (results: TrialResult[]): void => {
    current.current?.abort();
    setProgress({ results });
  };
  return { ...progress, start, stop: () => end(progress.results), reset: () => end([]) };
}

type ButtonProps = ComponentProps<typeof Button> & {
  trial: Trial;
  settings: EndpointTrial;
  models: string[];
};

/** One button starts and stops, so that it keeps the focus. */
export function TrialButton({ trial, settings, models, ...button }: ButtonProps): ReactNode {
  return (
    <Button
      onClick={({ currentTarget: { form } }) => {
        if (trial.running) trial.stop();
        else if (form?.reportValidity() ?? true) void trial.start(settings, models);
      }}
      {...button}
    >
      {trial.running ? 'Stop test' : 'Test'}
    </Button>
  );
}

export function TrialOutcome({ trial, models }: { trial: Trial; models: string[] }): ReactNode {
  const results = trial.results.filter(({ model }) => models.includes(model));
  // A wrong key or address fails both models in the same words.
  const problems = new Set(results.map(({ problem }) => problem));
  return (
    <>
      {[...problems].map((problem) => {
        const alike = results.filter((result) => result.problem === problem);
        return problem === undefined ? (
          alike.map((result) => <Findings key={result.model} result={result} />)
        ) : (
          <Banner key={problem} tone="danger">
            <span className="block font-medium">
              The agent cannot work with {alike.map(({ model }) => model).join(' or ')}.
            </span>
            {forAdmin(problem)}
          </Banner>
        );
      })}
      {trial.running && <Running {...trial.running} />}
      {trial.error && <Banner tone="danger">{trial.error}</Banner>}
    </>
  );
}

function Running({ model, place, of, since }: NonNullable<Progress['running']>): ReactNode {
  const elapsed = Math.max(0, useNow() - since);
  return (
    <Banner busy>
      Testing {model}
      {of > 1 && ` (${place} of ${of})`}…
      <span className="block text-xs text-muted">
        <span role="timer" className="tabular-nums">
          {formatDuration(elapsed)}
        </span>{' '}
        · A local model can take a few minutes.
      </span>
    </Banner>
  );
}

function Findings({ result }: { result: TrialResult }): ReactNode {
  const { model, ms, callsTools, readsImages, price, warnings } = result;
  const able = (can?: boolean): ReactNode =>
    can ? (
      <Marked icon={Check} colour="text-success">
        Yes
      </Marked>
    ) : (
      <Marked icon={Minus} colour="text-muted">
        No
      </Marked>
    );
  const facts = {
    'Calls tools': able(callsTools),
    'Reads images': able(readsImages),
    Window: describeWindow(result),
    Price: price
      ? describePrice(price) + (price.input + price.output > 0 ? ', per million tokens' : '')
      : 'Unknown',
  };
  return (
    <output
      aria-label={`Test of ${model}`}
      className="flex flex-col gap-1.5 rounded-md border bg-panel px-3 py-2 wrap-anywhere"
    >
      <span className="flex items-start justify-between gap-3">
        <Marked
          icon={warnings.length > 0 ? CircleAlert : CircleCheck}
          colour={warnings.length > 0 ? 'text-warning' : 'text-success'}
        >
          <span className="font-medium">{model} works with the agent</span>
        </Marked>
        <span className="shrink-0 text-xs leading-5 text-muted tabular-nums">
          Tested in {ms < 10_000 ? `${Math.max(0.1, ms / 1000).toFixed(1)}s` : formatDuration(ms)}
        </span>
      </span>
      <span className="grid grid-cols-[auto_1fr] gap-x-3 pl-5">
        {Object.entries(facts).map(([name, fact]) => (
          <span key={name} className="contents">
            <span className="text-muted">{name} </span>
            <span>{fact} </span>
          </span>
        ))}
      </span>
      {warnings.map((warning) => (
        <Marked key={warning} icon={TriangleAlert} colour="text-warning">
          {warning}
        </Marked>
      ))}
    </output>
  );
}

function Marked({
  icon: Icon,
  colour,
  children,
}: {
  icon: LucideIcon;
  colour: string;
  children: ReactNode;
}): ReactNode {
  return (
    <span className="flex min-w-0 gap-1.5">
      <Icon aria-hidden size={14} className={`mt-0.75 shrink-0 ${colour}`} />
      {children}
    </span>
  );
}
