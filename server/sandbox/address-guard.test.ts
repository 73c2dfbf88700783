import { expect, test, vi } from 'vitest';
import { isPublicAddress, publicAddressesOf, sharingLookups } from './address-guard';

// The resolver is always the test's own, so nothing here touches a network.
const noLookup = () => Promise.reject(new Error('Not resolved'));

const NOT_PUBLIC = `
  127.0.0.1 127.1 2130706433 0x7f000001 0177.0.0.1 0.0.0.0 0
  10.1.2.3 172.31.0.1 192.168.1.1 100.64.0.1 169.254.1.1 224.0.0.1 255.255.255.255
  [::1] :: fe80::1 fe80::1%eth0 fd00::1 fec0::1 ff02::1
  [::ffff:127.0.0.1] ::ffff:a00:1 ::7f00:1 64:ff9b::a00:1 2002:7f00:1::`;

test.each(NOT_PUBLIC.trim().split(/\s+/))('%s is refused', async (host) => {
  await expect(publicAddressesOf(host, noLookup)).rejects.toMatchObject({ code: 'private_address' });
});

test.each(['11.0.0.1', '172.32.0.1', '2a00::1', '::ffff:11.0.0.1', '64:ff9b::b00:1'])(
  '%s is public',
  (address) => {
    expect(isPublicAddress(address)).toBe(true);
  },
);

test('a name is resolved once, and its addresses are what the caller gets', async () => {
  const resolve = vi.fn(async () => ['11.0.0.1', '2a00::1']);
  expect(await publicAddressesOf('git.example', resolve)).toEqual(['11.0.0.1', '2a00::1']);
  expect(resolve).toHaveBeenCalledOnce();
});

test('one private address among public ones refuses the name', async () => {
  const refused = publicAddressesOf('git.example', async () => ['11.0.0.1', '10.0.0.1']);
  await expect(refused).rejects.toThrow('git.example is on a private');
});

test('a name that does not resolve is named', async () => {
  await expect(publicAddressesOf('git.example', noLookup)).rejects.toThrow('git.example could not be found');
});

test('look-ups of one name at one time are one, and neither its answer nor its failure is kept', async () => {
  const lookUp = vi.fn().mockRejectedValueOnce(new Error('Try again')).mockResolvedValue(['192.0.2.1']);
  const resolve = sharingLookups(lookUp);
  await expect(Promise.all([resolve('a.example'), resolve('a.example')])).rejects.toThrow('Try again');
  await Promise.all(['a.example', 'b.example', 'a.example'].map(resolve));
  expect(await resolve('a.example')).toEqual(['192.0.2.1']);
  expect(lookUp.mock.calls.flat()).toEqual(['a.example', 'a.example', 'b.example', 'a.example']);
});
