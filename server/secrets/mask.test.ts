import { expect, test } from 'vitest';
import { cutLine, cutMiddle } from '@/lib/text/cut';
import { SecretMask } from './mask';

const TOKEN = 'tok_9f8e7d"6c/5b$&4a';
const PEM = 'first-line-of-a-key\nsecond-line-of-a-key\n';
const secrets = new SecretMask(
  new Map(Object.entries({ TOKEN, PEM, LONGER: `${TOKEN}-and-more`, WORD: 'masked secret' })),
);
const [token, pem] = ['[masked secret: TOKEN]', '[masked secret: PEM]'];

test.each([
  [`a=${TOKEN} b=${TOKEN}`, `a=${token} b=${token}`],
  [`${TOKEN}-and-more`, '[masked secret: LONGER]'],
  [JSON.stringify({ TOKEN }), `{"TOKEN":"${token}"}`],
  [`?key=${encodeURIComponent(TOKEN)}`, `?key=${token}`],
  [btoa(TOKEN), token],
  [PEM, `${pem}\n`],
  ['1\tfirst-line-of-a-key\r\n2\tsecond-line-of-a-key', `1\t${pem}\r\n2\t${pem}`],
  ['tok_9f8e is only its start', 'tok_9f8e is only its start'],
])('%j is masked, and stays so when masked again', (text, masked) => {
  expect(secrets.mask(text)).toBe(masked);
  expect(secrets.mask(masked)).toBe(masked);
});

test('wherever output is split, its pieces add up to the masked whole', () => {
  const text = `to ${TOKEN}${TOKEN}-and-more tok_ ${PEM}.`;
  for (let first = 0; first <= text.length; first++) {
    for (let second = first; second <= text.length; second += 3) {
      let [all, held] = ['', ''];
      for (const piece of [text.slice(0, first), text.slice(first, second), text.slice(second)]) {
        const step = secrets.maskSoFar(held + piece);
        [all, held] = [all + step.shown, step.held];
      }
      expect(all).toBe(secrets.mask(text));
    }
  }
});

test('what a cut leaves of a secret is masked too', () => {
  expect(secrets.mask(cutLine(`key=${TOKEN}`, 14))).toBe(`key=${token}… [10 more characters]`);
  const cut = secrets.mask(cutMiddle(`key=${TOKEN}${'.'.repeat(100)}${TOKEN}!`, 50));
  expect(cut).toMatch(/^key=\[masked secret: \w+\]\n\[\d+ characters cut\]\n\[masked secret: TOKEN\]!$/);
});
