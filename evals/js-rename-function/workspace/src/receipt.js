import { fmtDate } from './dates.js';
import { fmt } from './money.js';

export function receipt(date, cents) {
  return `${fmtDate(date)}: paid ${fmt(cents)}`;
}
