import { Mail } from 'lucide-react';
import type { ReactNode } from 'react';
import { useDisclosure } from '@/components/content/contexts';
import { Markdown } from '@/components/content/markdown';
import { mailHeading } from '@/components/features/chat';
import { Button } from '@/components/ui/button';
import { EmptyState } from '@/components/ui/empty-state';
import { Loaded } from '@/components/ui/loaded';
import { TimeAgo } from '@/components/ui/time-ago';
import { headOf } from '@/lib/text/cut';
import { type Letter, useMail } from './queries';
import { TeamPage } from './team-page';

const LONG_CHARS = 600;

export function MailPage(): ReactNode {
  const mail = useMail();
  return (
    <TeamPage name="Mail" facts="Newest first">
      <Loaded query={mail} what="messages">
        {(letters) =>
          letters.length === 0 ? (
            <EmptyState icon={Mail} title="No mail yet">
              What the lead and its teammates write to each other shows here.
            </EmptyState>
          ) : (
            <div
              role="log"
              aria-label="Messages"
              className="min-h-0 flex-1 overflow-y-auto -outline-offset-2"
            >
              <div className="mx-auto max-w-3xl divide-y px-4 pb-4">
                {letters.map((letter) => (
                  <LetterRow key={letter.seq} letter={letter} />
                ))}
                {mail.hasNextPage && (
                  <Button
                    size="sm"
                    className="mt-3"
                    busy={mail.isFetchingNextPage}
                    onClick={() => void mail.fetchNextPage()}
                  >
                    Show earlier mail
                  </Button>
                )}
              </div>
            </div>
          )
        }
      </Loaded>
    </TeamPage>
  );
}

function LetterRow({ letter }: { letter: Letter }): ReactNode {
  const { seq, at, text } = letter;
  const [whole, toggle] = useDisclosure(String(seq), false);
  const long = text.length > LONG_CHARS;
  return (
    <article className="py-2.5">
      <div className="flex items-baseline justify-between gap-3 text-xs text-muted">
        <h3 className="truncate font-medium">{mailHeading(letter)}</h3>
        <TimeAgo at={at} />
      </div>
      <Markdown text={long && !whole ? `${headOf(text, LONG_CHARS)}…` : text} linksFiles={false} />
      {long && (
        <button type="button" aria-expanded={whole} className="text-xs text-accent" onClick={toggle}>
          {whole ? 'Show less' : 'Show all'}
        </button>
      )}
    </article>
  );
}
