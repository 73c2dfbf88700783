import { fmtDate } from './dates.js';
import { formatPrice } from './money.js';

export function receipt(date, cents) {
  return `${fmtDate(date)}: paid ${formatPrice(cents)}`;
}
