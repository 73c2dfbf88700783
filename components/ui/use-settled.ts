import { useEffect, useState } from 'react';

const PAUSE_MS = 300;

/** The value as it was when it last stopped changing. It is compared as JSON. */
export function useSettled<Value>(value: Value): Value {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    if (JSON.stringify(value) === JSON.stringify(settled)) return undefined;
    const timer = setTimeout(() => setSettled(value), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [value, settled]);
  return settled;
}
