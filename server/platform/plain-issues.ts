import type { z } from 'zod';

type Issue = z.core.$ZodRawIssue;

const TYPES: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  tuple: 'a list',
  object: 'an object',
  record: 'an object',
};

const FORMATS: Record<string, string> = {
  email: 'an email address, such as name@example.com',
  url: 'a full address, such as https://example.com',
  date: 'a date, such as 2030-01-31',
  datetime: 'a date and time, such as 2030-01-31T12:00:00Z',
  base64: 'Base64',
};

const UNITS: Record<string, string> = { string: 'character', array: 'item', set: 'item', file: 'byte' };

const UNFIT = 'It does not have the right form';

const quoted = (values: readonly unknown[]): string[] => values.map((value) => JSON.stringify(value));
const oneOf = (values: readonly unknown[]): string =>
  `It must be ${new Intl.ListFormat('en-GB', { type: 'disjunction' }).format(quoted(values))}`;

/** Says in plain words what a schema holds against a value. A schema's own message comes before these. */
export function inPlainWords(issue: Issue): string {
  if (issue.input === undefined) return 'It is missing';
  switch (issue.code) {
    case 'invalid_type':
      return TYPES[issue.expected] ? `It must be ${TYPES[issue.expected]}` : UNFIT;
    case 'too_small':
      if (issue.origin in UNITS && Number(issue.minimum) === 1) return 'It cannot be empty';
      return bound(issue.origin, issue.inclusive === false ? 'more than' : 'at least', issue.minimum);
    case 'too_big':
      return bound(issue.origin, issue.inclusive === false ? 'less than' : 'at most', issue.maximum);
    case 'not_multiple_of':
      return `It must be a multiple of ${issue.divisor}`;
    case 'invalid_value':
      return oneOf(issue.values);
    case 'invalid_format':
      if (issue.format === 'starts_with') return `It must start with ${JSON.stringify(issue.prefix)}`;
      return FORMATS[issue.format] ? `It must be ${FORMATS[issue.format]}` : UNFIT;
    case 'unrecognized_keys':
      return `It has no field ${quoted(issue.keys).join(' or ')}`;
    case 'invalid_union':
      return Array.isArray(issue.options) ? oneOf(issue.options) : UNFIT;
    case 'invalid_key':
    case 'invalid_element':
      return issue.issues[0]?.message ?? UNFIT;
    case 'custom':
      return UNFIT;
  }
}

function bound(origin: string, side: string, limit: number | bigint): string {
  const amount = `${side} ${limit.toLocaleString('en')}`;
  const unit = UNITS[origin];
  return unit ? `It must have ${amount} ${unit}${Number(limit) === 1 ? '' : 's'}` : `It must be ${amount}`;
}
