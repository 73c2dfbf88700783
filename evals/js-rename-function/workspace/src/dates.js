export function fmtDate(date) {
  return date.toISOString().slice(0, 10);
}
