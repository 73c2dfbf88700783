/**
 * Whether a key belongs to an input method. Safari ends the composition before it reports the key that ended it,
 * and marks that key only by its code.
 */
export function isComposing({ isComposing, keyCode }: KeyboardEvent): boolean {
  return isComposing || keyCode === 229;
}
