import assert from 'node:assert/strict';

const { createUsers } = await import(`${process.cwd()}/src/users.js`);
let requests = 0;
const { getUser } = createUsers(async (path) => {
  if (++requests === 1) throw new Error('offline');
  return { path };
});
await Promise.all([assert.rejects(getUser(7), /offline/), assert.rejects(getUser(7), /offline/)]);
assert.equal(requests, 1);
assert.deepEqual(await Promise.all([getUser(7), getUser(7)]), [{ path: '/users/7' }, { path: '/users/7' }]);
assert.deepEqual(await getUser(7), { path: '/users/7' });
assert.equal(requests, 2);
console.log('All checks passed.');
