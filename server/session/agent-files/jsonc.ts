import { type ParseError, parse, printParseErrorCode } from 'jsonc-parser';

const FAULTS: Record<ReturnType<typeof printParseErrorCode>, string> = {
  InvalidSymbol: 'a word is not in double quotes',
  InvalidNumberFormat: 'a number is malformed',
  PropertyNameExpected: 'a name in double quotes is missing',
  ValueExpected: 'a value is missing',
  ColonExpected: 'a colon is missing',
  CommaExpected: 'a comma is missing before it or in it',
  CloseBraceExpected: 'a closing } is missing',
  CloseBracketExpected: 'a closing ] is missing',
  EndOfFileExpected: 'more follows after the end',
  InvalidCommentToken: 'a comment is malformed',
  UnexpectedEndOfComment: 'a comment is not closed',
  UnexpectedEndOfString: 'a closing quote is missing',
  UnexpectedEndOfNumber: 'a number is cut off',
  InvalidUnicode: 'a \\u is not followed by four hexadecimal digits',
  InvalidEscapeCharacter: 'a backslash is not doubled',
  InvalidCharacter: 'a tab or control character stands within quotes',
  '<unknown ParseErrorCode>': 'it cannot be read',
};

/** Reads JSON with comments and trailing commas. An empty text gives nothing. What it throws is a sentence for people. */
export function parseJsonc(source: string): unknown {
  const errors: ParseError[] = [];
  try {
    const value: unknown = parse(source, errors, { allowTrailingComma: true, allowEmptyContent: true });
    const [first] = errors;
    if (!first) return value;
    const line = source.slice(0, first.offset).split('\n').length;
    throw new SyntaxError(`Line ${line} is not valid JSON: ${FAULTS[printParseErrorCode(first.error)]}.`);
  } catch (error) {
    throw error instanceof RangeError ? new SyntaxError('The file nests too deeply.') : error;
  }
}
