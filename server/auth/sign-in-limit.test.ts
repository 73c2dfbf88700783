import { beforeEach, expect, test } from 'vitest';
import { signInLimit } from './sign-in-limit';

const OWNER = 'owner@example.com';
const [HERE, THERE] = [{ address: '192.0.2.1' }, { address: '192.0.2.2' }];
let limited, tried;

beforeEach(() => {
  limited = signInLimit();
  tried = [];
});

/** Gives 200, 401 or 429. */
function attempt(email, client, isRight = false) {
  const check = async () => {
    tried.push(email);
    return isRight ? 200 : undefined;
  };
  return limited(email, client, check).then(
    (result) => result ?? 401,
    ({ status }) => status,
  );
}
const times = (count, each) => Promise.all(Array.from({ length: count }, (_, index) => each(index)));
const count = (statuses, wanted) => statuses.filter((status) => status === wanted).length;

test.each([
  ['another address', THERE],
  ['the same address, as behind a proxy', HERE],
])('a right password from %s waits for one of sixty wrong ones', async (_name, client) => {
  const flood = times(60, (index) => attempt(`other${index}@example.com`, HERE));
  expect(await attempt(OWNER, client, true)).toBe(200);
  await flood;
  expect(tried.indexOf(OWNER)).toBe(1);
});

test('a stranger who guesses at an account shuts out neither another address nor a known browser', async () => {
  expect(count(await times(60, () => attempt(OWNER, HERE)), 401)).toBe(10);
  expect(await attempt(OWNER, HERE, true)).toBe(429);
  expect(await attempt(OWNER, THERE, true)).toBe(200);
  expect(await attempt(OWNER, { proof: 'known browser' }, true)).toBe(200);
});

test('a client that has failed on many accounts gets one try at each', async () => {
  await times(20, (index) => attempt(`other${index}@example.com`, HERE));
  expect(count(await times(5, () => attempt('next@example.com', HERE)), 401)).toBe(1);
  expect(await attempt(OWNER, HERE, true)).toBe(200);
});

test('many addresses together get a hundred guesses at an account, and its known browser still gets in', async () => {
  expect(count(await times(200, (index) => attempt(OWNER, { address: `198.51.100.${index}` })), 401)).toBe(
    100,
  );
  expect(await attempt(OWNER, { proof: 'known browser' }, true)).toBe(200);
  expect(count(await times(12, () => attempt(OWNER, { proof: 'known browser' })), 401)).toBe(10);
});

test("a client's attempts do not pile up, and one that throws holds up no other", async () => {
  expect(count(await times(150, (index) => attempt(`other${index}@example.com`, HERE)), 429)).toBe(49);
  await expect(limited(OWNER, HERE, () => Promise.reject(new Error('No disk.')))).rejects.toThrow('No disk.');
  expect(await attempt(OWNER, HERE, true)).toBe(200);
});
