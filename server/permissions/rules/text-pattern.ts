import { piecesMatcher } from '@/lib/text/wildcards';

/** A pattern for a command line, or for a tool's main argument. */
export interface TextPattern {
  fits: (text: string) => boolean;
  /** The text before the first wildcard. */
  head: string;
  exact: boolean;
}

/** A closing ` *` or `:*` means "alone, or with arguments". */
function formsOf(text: string): [string, ...string[]] {
  if (!/[: ]\*$/.test(text)) return [text];
  const prefix = text.slice(0, -2).trimEnd();
  return [prefix, `${prefix} *`];
}

/** The texts around the wildcards. `\*` is a star itself. */
function piecesOf(form: string): string[] {
  return form.split(/(?<!\\)\*/).map((piece) => piece.replaceAll('\\*', '*'));
}

/** A pattern that fits only this text. */
export function literally(text: string): string {
  return text.replaceAll('*', '\\*');
}

/** A text for each form of the pattern, with `filler` in place of its wildcards. */
export function examplesOf(text: string, filler: string): string[] {
  return formsOf(text).map((form) => piecesOf(form).join(filler));
}

/** `*` stands for any text. */
export function textPattern(text: string): TextPattern {
  const forms = formsOf(text);
  const tests = forms.map(piecesOf).map(piecesMatcher);
  return {
    fits: (candidate) => tests.some((fits) => fits(candidate)),
    head: piecesOf(forms[0])[0] ?? '',
    exact: piecesOf(text).length === 1,
  };
}
