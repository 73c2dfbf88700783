import { expect, test } from 'vitest';
import { mayServePages } from './http-probe';

test('databases and debuggers are not sent a request', () => {
  const others = [
    '/usr/lib/postgresql/15/bin/postgres\0-D\0data',
    'redis-server *:6379',
    'python\0/x/debugpy/adapter\0',
  ];
  const servers = ['node\0postgres/admin.js', '/usr/bin/postgrest\0', 'ncserver', ''];
  expect([...others, ...servers].filter(mayServePages)).toEqual(servers);
});
