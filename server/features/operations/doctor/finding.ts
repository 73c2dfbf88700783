import { messageOf } from '@/lib/protocol/errors';

export interface Finding {
  check: string;
  outcome: 'ok' | 'warn' | 'FAIL';
  /** Unless all is well, it names the cause and the remedy. */
  text: string;
}

/** Text says what is well. A check fails by throwing. */
export type Verdict = string | { warning: string };

export async function finding(check: string, look: () => Promise<Verdict> | Verdict): Promise<Finding> {
  try {
    const verdict = await look();
    return typeof verdict === 'string'
      ? { check, outcome: 'ok', text: verdict }
      : { check, outcome: 'warn', text: verdict.warning };
  } catch (error) {
    return { check, outcome: 'FAIL', text: messageOf(error) };
  }
}
