import { expect, test } from 'vitest';
import { readSettings } from '@/server/platform/settings';
import { isSecure, requireUsable, targetOf } from './preview-hosts';

test.each([
  ['https://berth.example.com', 'localhost', /must set BERTH_PREVIEW_DOMAIN/],
  ['http://10.0.0.5:3000', 'localhost', /must set BERTH_PREVIEW_DOMAIN/],
  ['http://berth.example.com', 'apps.example.com', /could set cookies for berth.example.com/],
])('Berth at %s refuses previews under %s, and says why', (publicUrl, previewDomain, cause) => {
  expect(() => requireUsable({ publicUrl, previewDomain })).toThrow(cause);
});

test('over plain HTTP, an unrelated domain serves previews in a tab only', () => {
  const site = { publicUrl: 'http://berth.example.com', previewDomain: 'example.net' };
  requireUsable(site);
  expect(isSecure(site)).toBe(false);
  const sessionId = 'a'.repeat(20);
  expect(targetOf(site, `80-${sessionId}.EXAMPLE.net:3000`)).toEqual({ sessionId, port: 80 });
  expect(targetOf(site, `80-${sessionId}.example.net.example.org`)).toBeUndefined();
});

test.each(['*.example.com', 'https://example.com', 'example.com:80', '10.0.0.5'])(
  '%s is no domain',
  (text) => {
    expect(() => readSettings({ BERTH_PREVIEW_DOMAIN: text }, '/nowhere')).toThrow(/^BERTH_PREVIEW_DOMAIN/);
  },
);
