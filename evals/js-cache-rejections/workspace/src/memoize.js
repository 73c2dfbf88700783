/** Remembers what an async function gave for each key. */
export function memoize(load) {
  const known = new Map();
  return (key) => {
    if (!known.has(key)) known.set(key, load(key));
    return known.get(key);
  };
}
