import type { ReactNode } from 'react';
import { Markdown } from '@/components/content/markdown';
import { terminalText } from '@/components/content/terminal-text';
import { TodoList } from '../todo-list';
import { dataIn } from '@/components/features/mcp/wording';
import { Findings } from '@/components/features/review/findings';
import { ExactText } from '@/components/ui/exact-text';
import { keyboardScrollable } from '@/components/ui/keyboard-scrollable';
import { textOf } from '@/lib/protocol/content';
import { parseMcpName } from '@/lib/protocol/mcp';
import { unframed, withoutFrames } from '@/lib/text/material';
import type { ToolItem } from '@/lib/transcript/items';
import { workspacePath } from '@/lib/transcript/workspace-paths';
import { Answers, ProposedPlan } from '@/components/features/approvals/answers';
import { fieldsOf, textField, todosOf } from './call-input';
import { cellText } from '@/components/features/code-tools/code-summaries';
import { CellCode, ProblemList } from '@/components/features/code-tools/code-views';
import { DiffView } from '@/components/content/diff-view';
import { FileContent, Matches, Output } from '@/components/content/output-view';
import { isTeamCall, proseOf } from '@/components/features/team/team-summaries';
import { PageView, Reading, SearchResults } from '@/components/features/web/web-views';

/** What a call opens to. `output` is what it has printed so far. */
export function CallBody({ call, output }: { call: ToolItem; output: string | undefined }): ReactNode {
  const { name, input, result, approval } = call;
  const details = result?.details;
  const text = result ? textOf(result.content).trimEnd() : (output ?? '');

  if (approval?.questions) return <Answers questions={approval.questions} answered={approval.answered} />;
  if (name === 'ExitPlanMode' && approval) return <ProposedPlan text={textField(input, 'plan')} />;
  if (name === 'ExecuteCode' && textField(input, 'code')) return <Cell call={call} output={text} />;
  if (name === 'Bash' && textField(input, 'command')) return <Command input={input} output={text} />;
  if (isTeamCall(call)) return <TeamCall call={call} answer={text} />;
  if (result && !result.isError) {
    if (details?.kind === 'diagnostics') return <ProblemList details={details} />;
    if (details?.kind === 'review') return <Findings review={details} />;
    if (details?.kind === 'diff-page') return <Output text={unframed(text).text} />;
    if (details?.kind === 'diff') {
      return <DiffView id={call.key} path={workspacePath(details.path) ?? details.path} diff={details} />;
    }
    if (details?.kind === 'page')
      return (
        <PageView page={details} input={input} text={text}>
          <Images call={call} />
        </PageView>
      );
    if (details?.kind === 'search') return <SearchResults search={details} input={input} />;
    if (details?.kind === 'read' && details.answeredBy)
      return <Reading question={textField(input, 'question')} text={text} isAnswer />;
    if (details?.kind === 'read') return <FileContent path={details.path} text={text} />;
    if (details?.kind === 'matches') {
      return details.base && details.count > 0 ? (
        <Matches text={text} base={details.base} />
      ) : (
        <Output text={text} />
      );
    }
    if (name === 'TodoWrite') return <TodoList todos={todosOf(input)} className="px-2.5 py-1.5" />;
  }
  const data = parseMcpName(name) && dataIn(text);
  return (
    <>
      {details?.kind !== 'image' && <Fields input={input} />}
      {data ? <Fields input={data} /> : text && <Output text={text} />}
      <Images call={call} />
    </>
  );
}

function Command({ input, output }: { input: unknown; output: string }): ReactNode {
  const description = textField(input, 'description');
  const printed = terminalText(output);
  return (
    <>
      <pre
        ref={keyboardScrollable}
        className="max-h-40 overflow-y-auto px-2.5 py-1.5 text-xs/5 whitespace-pre-wrap wrap-anywhere"
      >
        {description && <span className="block text-muted"># {description}</span>}
        <span className="text-muted select-none">$ </span>
        <ExactText text={textField(input, 'command')} />
      </pre>
      {printed && <Output text={printed} fromEnd />}
    </>
  );
}

function Cell({ call, output }: { call: ToolItem; output: string }): ReactNode {
  const printed = terminalText(cellText(output));
  return (
    <>
      <CellCode code={textField(call.input, 'code')} />
      {printed && <Output text={printed} fromEnd />}
      <Images call={call} />
    </>
  );
}

function TeamCall({ call, answer }: { call: ToolItem; answer: string }): ReactNode {
  const prose = proseOf(call);
  return (
    <>
      {prose && (
        <Markdown text={prose} streaming={false} className="max-h-80 overflow-y-auto px-2.5 py-1.5" />
      )}
      {answer && <Output text={withoutFrames(answer)} />}
    </>
  );
}

export function Fields({ input }: { input: unknown }): ReactNode {
  const fields = fieldsOf(input);
  if (fields.length === 0) return null;
  return (
    <dl
      ref={keyboardScrollable}
      className="grid max-h-40 grid-cols-[fit-content(40%)_1fr] gap-x-3 overflow-y-auto px-2.5 py-1.5 text-xs/5 wrap-anywhere"
    >
      {fields.map(([name, value], index) => (
        <div key={index} className="contents">
          <dt className="relative text-muted">
            <span className={name === fields[index - 1]?.[0] ? 'sr-only' : undefined}>{name}</span>
          </dt>
          <dd className="font-mono whitespace-pre-wrap">
            <ExactText text={value} />
          </dd>
        </div>
      ))}
    </dl>
  );
}

function Images({ call }: { call: ToolItem }): ReactNode {
  const images = call.result?.content.filter((block) => block.type === 'image') ?? [];
  return images.map(({ source }, index) => (
    <div key={index} className="p-2">
      <img
        alt={`What ${call.name} showed the model`}
        src={`data:${source.media_type};base64,${source.data}`}
        className="max-h-80 max-w-full rounded-sm object-contain"
      />
    </div>
  ));
}
