import * as money from '../money.js';

export function label({ name, cents }) {
  return `${name} ${money.fmt(cents)}`;
}
