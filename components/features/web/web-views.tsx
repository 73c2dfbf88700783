import { Globe } from 'lucide-react';
import type { ReactNode } from 'react';
import { Prose, Reading } from '@/components/content/output-view';
import { externalUrl } from '@/components/content/references';
import { fieldsOf, Images, successOf, textField } from '@/components/features/chat';
import type { Description, ToolDisplay } from '@/components/platform/feature';
import { countOf } from '@/components/ui/format';
import type { ToolDetails } from '@/lib/protocol/tool-details';
import type { ToolItem } from '@/lib/transcript/items';

type Details<Kind> = Extract<ToolDetails, { kind: Kind }>;

const ROW = 'px-2.5 py-1.5';
const SCROLLS = 'max-h-72 overflow-y-auto -outline-offset-2';

export const WEB_TOOLS: Record<string, ToolDisplay> = {
  WebFetch: {
    icon: Globe,
    verbs: ['Fetch', 'Fetching', 'Fetched'],
    describe: describeFetch,
    body(call, text) {
      const details = successOf(call);
      return details?.kind === 'page' && <PageView page={details} call={call} text={text} />;
    },
  },
  WebSearch: {
    icon: Globe,
    verbs: ['Search the web', 'Searching the web', 'Searched the web'],
    describe: describeWebSearch,
    body(call) {
      const details = successOf(call);
      return details?.kind === 'search' && <SearchResults search={details} input={call.input} />;
    },
  },
};

function describeFetch({ input }: ToolItem): Description {
  return {
    subject: textField(input, 'url')
      .replace(/^https:\/\//, '')
      .slice(0, 300),
  };
}

function describeWebSearch({ input, result }: ToolItem): Description {
  const count = result?.details?.kind === 'search' ? result.details.results.length : undefined;
  const note = count === 0 ? 'no results' : count && countOf(count, 'result');
  return { subject: textField(input, 'query').slice(0, 300), prose: true, note: note || undefined };
}

type PageProps = { page: Details<'page'>; call: ToolItem; text: string };

function PageView({ page, call, text }: PageProps): ReactNode {
  return (
    <>
      <div className={ROW}>
        <Source url={page.url} title={page.title} />
      </div>
      <Reading
        question={textField(call.input, 'prompt')}
        text={text}
        isAnswer={page.answeredBy !== undefined}
      />
      <Images call={call} />
    </>
  );
}

function SearchResults({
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
