import type { ReactNode } from 'react';

/** One line of the palette. */
export type Choice = {
  key: string;
  icon: ReactNode;
  label: string;
  detail?: string;
  /** At the right edge. */
  hint?: string;
} & ({ run: () => void } | { /** Takes the place of what was typed. */ completion: string });

export type Choices = {
  items: Choice[];
  /** The letters to mark in the labels. */
  query: string;
  /** Better ones are on their way. */
  busy?: boolean;
  /** Stands in for an empty list. */
  note: string;
};

/** Where the query's letters are in a label: in one piece if they can be, else one by one, else nowhere. */
function placesOf(query: string, label: string): number[] {
  const [letters, text] = [query.toLowerCase(), label.toLowerCase()];
  const places: number[] = [];
  let from = Math.max(0, text.indexOf(letters));
  for (const letter of letters.replaceAll(' ', '')) {
    const place = text.indexOf(letter, from);
    if (place < 0) return [];
    places.push(place);
    from = place + 1;
  }
  return places;
}

export function ChoiceLabel({ choice, query }: { choice: Choice; query: string }): ReactNode {
  const { icon, label, detail, hint } = choice;
  const places = placesOf(query, label);
  const letters = [...label.matchAll(/./gsu)].map(({ 0: letter, index }) =>
    places.includes(index) ? (
      <b key={index} className="font-semibold text-accent">
        {letter}
      </b>
    ) : (
      letter
    ),
  );
  return (
    <>
      {icon}
      <span className="max-w-3/4 shrink-0 truncate">{places.length > 0 ? letters : label}</span>{' '}
      <span className="flex-1 truncate text-xs text-muted">{detail}</span>{' '}
      <span className="text-xs text-muted">{hint}</span>
    </>
  );
}
