// JavaScript rounds integers over 2^53, and Node 20 can neither read nor write a JSON number's own digits.
// So such a number passes through the SDK as a marked string, and is a number again in the text that leaves.
import { randomUUID } from 'node:crypto';
import { type JSONPath, visit } from 'jsonc-parser';
import { z } from 'zod';
import { formsOf, isSchema, type Schema } from './clean-schema';

/** No server or model can know it, so no string of theirs is taken for a number. */
const MARK = `number-${randomUUID()}:`;
const MARKED = new RegExp(`"${MARK}([\\d.eE+-]+)"`, 'g');
/** Any number of fewer digits survives, unless its exponent is out of range. */
const LONG_NUMBER = /[\d.]{16}|\d[eE][+-]?\d{3}/;

/** Marks the long numbers of a JSON text, or only those that are `wanted` by their path. */
export function markNumbers(json: string, wanted?: (path: JSONPath) => boolean): string {
  if (!LONG_NUMBER.test(json)) return json;
  let marked = '';
  let done = 0;
  visit(json, {
    onLiteralValue(value, offset, length, _line, _column, pathOf) {
      const written = json.slice(offset, offset + length);
      if (typeof value !== 'number' || !LONG_NUMBER.test(written)) return;
      if (wanted && !wanted(pathOf())) return;
      marked += `${json.slice(done, offset)}"${MARK}${written}"`;
      done = offset + length;
    },
  });
  return marked + json.slice(done);
}

/** Of a message's numbers, only those in a result's data reach the model. */
export const markMessage = (json: string): string =>
  json.includes('"structuredContent"')
    ? markNumbers(json, (path) => path[path.indexOf('result') + 1] === 'structuredContent')
    : json;

export const unmarkNumbers = (json: string): string => json.replace(MARKED, '$1');

const ROUNDED =
  'a number beyond ±9007199254740991 may have been rounded on its way. Copy it again from where you found it, ' +
  'in digits and in quotes. Where the tool takes a number, it gets those digits as one.';

/** A call's input has been parsed already, so its long integers are past saving. */
export const exactInput = z.record(z.string(), z.unknown()).superRefine((input, context) => {
  const check = (value: unknown, path: string[]): void => {
    if (typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER)
      context.addIssue({ code: 'custom', path, message: ROUNDED });
    if (typeof value === 'object' && value !== null)
      for (const [key, inner] of Object.entries(value)) check(inner, [...path, key]);
  };
  check(input, []);
});

/** Marks each long integer that came in quotes where the tool's schema takes a number and no string. */
export function markArguments(input: Record<string, unknown>, root: Schema): Record<string, unknown> {
  const ofObject = (object: Record<string, unknown>, forms: Schema[]): Record<string, unknown> =>
    Object.fromEntries(
      Object.entries(object).map(([key, value]) => {
        const schemas = forms.map(
          ({ properties, additionalProperties }) =>
            (isSchema(properties) ? properties[key] : undefined) ?? additionalProperties,
        );
        return [key, ofValue(value, schemas)];
      }),
    );
  const ofValue = (value: unknown, schemas: unknown[]): unknown => {
    const forms = formsOf(schemas, root);
    if (isSchema(value)) return ofObject(value, forms);
    if (Array.isArray(value)) {
      const schemasAt = (index: number): unknown[] =>
        forms.map(
          ({ prefixItems, items }) => (Array.isArray(prefixItems) ? prefixItems[index] : undefined) ?? items,
        );
      return value.map((item, index) => ofValue(item, schemasAt(index)));
    }
    if (typeof value !== 'string' || !/^-?[1-9]\d{15,}$/.test(value)) return value;
    const types = new Set(forms.flatMap(({ type }) => type));
    return !types.has('string') && (types.has('integer') || types.has('number')) ? MARK + value : value;
  };
  return ofObject(input, [root]);
}
