import { keepPreviousData, skipToken, useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { api } from '@/components/platform/api';
import { MODES } from '@/components/platform/modes';
import { routeKey } from '@/components/platform/queries';
import { ErrorBanner } from '@/components/ui/banner';
import { SelectField, TextField } from '@/components/ui/field';
import { useSettled } from '@/components/ui/use-settled';
import { type Mode, mode as modes, type RuleSet } from '@/lib/protocol/permissions';
import type { RuleTrial, TrialResult } from '@/lib/protocol/rules';
import { placeOf, type RuleOwner } from './queries';
import { ListBadge } from './rule-rows';

/** Each tool with the input that rules look at. For another tool, what is typed is its name. */
const TOOLS = {
  Bash: { field: 'command', label: 'Command', example: 'npm test && git push' },
  Read: { field: 'file_path', label: 'Path', example: '.env' },
  Edit: { field: 'file_path', label: 'Path', example: 'src/index.ts' },
  Write: { field: 'file_path', label: 'Path', example: 'src/index.ts' },
  Grep: { field: 'path', label: 'Path', example: 'src' },
  WebFetch: { field: 'url', label: 'Host or URL', example: 'example.com' },
  Agent: { field: 'subagent_type', label: 'Agent type', example: 'Explore' },
  Skill: { field: 'skill', label: 'Skill', example: 'deploy' },
  Other: { field: undefined, label: 'Tool, then any name=value', example: 'mcp__docs__search query=keys' },
};
type Choice = keyof typeof TOOLS;

const isChoice = (name: string): name is Choice => name in TOOLS;
const TOOL_OPTIONS = Object.keys(TOOLS)
  .filter(isChoice)
  .map((value) => ({ value, label: value }));
const MODE_OPTIONS = modes.options.map((value) => ({ value, label: MODES[value].label }));

function callOf(choice: Choice, text: string): Pick<RuleTrial, 'tool' | 'input'> {
  const { field } = TOOLS[choice];
  if (field) return { tool: choice, input: { [field]: text } };
  const [tool = '', ...pairs] = text.split(/\s+(?=\w+=)/);
  return { tool, input: Object.fromEntries(pairs.map((pair) => pair.split(/=(.*)/s, 2))) };
}

/** `rules` is missing while the draft has a rule that cannot be parsed. */
export function CallTester({ owner, rules }: { owner: RuleOwner; rules: RuleSet | undefined }): ReactNode {
  const { route, id } = placeOf(owner);
  const [choice, setChoice] = useState<Choice>('Bash');
  const [mode, setMode] = useState<Mode>('sandbox');
  const [text, setText] = useState('');
  const asked = useSettled({ choice, mode, text: text.trim() });
  const trial = { ...callOf(asked.choice, asked.text), mode: asked.mode };
  const { data, error } = useQuery({
    queryKey: routeKey(`${route}/test`, { id, body: { ...trial, rules } }),
    queryFn:
      rules && asked.text !== ''
        ? () => api.post(`${route}/test`, { id, body: { ...trial, rules } })
        : skipToken,
    placeholderData: keepPreviousData,
    gcTime: 0,
  });

  return (
    <section aria-label="Test a call" className="@container flex flex-col gap-2 bg-panel p-3">
      <h3 className="font-semibold">Test a call</h3>
      <div className="grid grid-cols-2 gap-2 @xl:grid-cols-[8rem_9rem_1fr]">
        <SelectField label="Tool" value={choice} options={TOOL_OPTIONS} onValue={setChoice} />
        <SelectField label="In the mode" value={mode} options={MODE_OPTIONS} onValue={setMode} />
        <div className="col-span-2 @xl:col-span-1">
          <TextField
            label={TOOLS[choice].label}
            className="font-mono text-xs"
            placeholder={TOOLS[choice].example}
            value={text}
            onValue={setText}
          />
        </div>
      </div>
      <ErrorBanner error={error} />
      <div aria-live="polite" className="empty:hidden">
        {asked.text !== '' &&
          (rules ? data && <Outcome result={data} /> : 'Mend the rule that cannot be parsed first.')}
      </div>
    </section>
  );
}

function Outcome({ result }: { result: TrialResult }): ReactNode {
  const { outcome, rule, layer, reason, maintainerOnly, parts } = result;
  const what = {
    allow: 'Runs',
    ask: `Asks ${maintainerOnly ? 'a maintainer' : 'a person'}`,
    deny: 'Refused',
  };
  return (
    <div className="flex flex-col gap-1.5 wrap-anywhere">
      <p>
        <strong className="font-semibold">{what[outcome]}</strong>
        {reason && `, because ${reason}`}
        {rule && (
          <>
            , by the {layer}’s rule <code className="text-xs">{rule}</code>
          </>
        )}
        {!rule && !reason && ', by the mode'}
      </p>
      <ul className="flex flex-col gap-1">
        {parts.map((part, index) => (
          <li key={index} className="flex gap-2 text-xs">
            <ListBadge list={part.decision} />
            <span className="py-0.5">
              <code>{part.text}</code>
              {part.rule && (
                <span className="ml-2 text-muted">
                  {part.inDoubt ? 'could turn out to fit' : 'fits'} <code>{part.rule}</code> ({part.layer})
                </span>
              )}
            </span>
          </li>
        ))}
      </ul>
    </div>
  );
}
