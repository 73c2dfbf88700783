import type { ReactNode } from 'react';
import { Markdown } from '@/components/content/markdown';
import { externalUrl } from '@/components/content/references';
import type { ToolDetails } from '@/lib/protocol/tool-details';
import { unframed } from '@/lib/text/material';
import { fieldsOf, textField } from '@/components/features/chat/tools/call-input';
import { Output } from '@/components/content/output-view';

type Details<Kind> = Extract<ToolDetails, { kind: Kind }>;

const ROW = 'px-2.5 py-1.5';
const SCROLLS = 'max-h-72 overflow-y-auto -outline-offset-2';

type PageProps = { page: Details<'page'>; input: unknown; text: string; children: ReactNode };

export function PageView({ page, input, text, children }: PageProps): ReactNode {
  return (
    <>
      <div className={ROW}>
        <Source url={page.url} title={page.title} />
      </div>
      <Reading question={textField(input, 'prompt')} text={text} isAnswer={page.answeredBy !== undefined} />
      {children}
    </>
  );
}

/** What the agent got: the small model's answer, or else the text exactly as it was. */
export function Reading({
  question,
  text: result,
  isAnswer,
}: {
  question: string;
  text: string;
  isAnswer: boolean;
}): ReactNode {
  const { text, notes } = unframed(result);
  return (
    <>
      {question && <p className={`${ROW} font-medium wrap-anywhere`}>{question}</p>}
      {isAnswer ? <Prose text={text} /> : text && <Output text={text} />}
      {notes.length > 0 && <p className={`${ROW} text-xs text-muted wrap-anywhere`}>{notes.join(' ')}</p>}
    </>
  );
}

export function SearchResults({
  search: { results, summary },
  input,
}: {
  search: Details<'search'>;
  input: unknown;
}): ReactNode {
  const domains = (list: string, label: string): string => {
    const names = fieldsOf(input).flatMap(([name, value]) => (name.startsWith(list) ? value : []));
    return names.length > 0 ? `${label} ${names.join(', ')}. ` : '';
  };
  const filter = domains('allowed_domains', 'Only') + domains('blocked_domains', 'Without');
  return (
    <>
      {filter && <p className={`${ROW} text-xs text-muted wrap-anywhere`}>{filter}</p>}
      {summary && <Prose text={summary} />}
      {results.length === 0 ? (
        <p className={`${ROW} text-muted`}>Nothing was found.</p>
      ) : (
        <ol aria-label="Results" className={`${SCROLLS} divide-y`}>
          {results.map(({ url, title, snippet, date }, index) => (
            <li key={index} className={ROW}>
              <Source url={url} title={title} date={date} />
              {snippet && <p className="line-clamp-2 text-xs wrap-anywhere">{snippet}</p>}
            </li>
          ))}
        </ol>
      )}
    </>
  );
}

function Prose({ text }: { text: string }): ReactNode {
  return (
    <div className={`${ROW} ${SCROLLS}`}>
      <Markdown text={text} streaming={false} />
    </div>
  );
}

/** A page chooses its own title, so its address is always shown too. */
function Source({ url, title, date }: { url: string; title?: string; date?: string }): ReactNode {
  return (
    <>
      <a
        href={externalUrl(url)}
        target="_blank"
        rel="noopener noreferrer nofollow"
        className="block w-fit max-w-full truncate text-accent hover:underline"
      >
        {title || url}
      </a>
      {title && <p className="truncate text-xs text-muted">{date ? `${url} · ${date}` : url}</p>}
    </>
  );
}
