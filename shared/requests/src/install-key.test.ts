import { expect, test } from 'vitest';
import { InstallKey } from './install-key.ts';

const key = new InstallKey(Buffer.alloc(32, 1));
const otherKey = new InstallKey(Buffer.alloc(32, 2));
const data = { data: { password: 'hunter2 é' } };

test('confidential data is sealed anew each time, and any holder of the key can open it', () => {
  const [first, second] = [key.wrap(data, true), key.wrap(data, true)];
  expect(Object.keys(first)).toEqual(['sealed']);
  expect(Buffer.from(first.sealed, 'base64').includes('hunter2')).toBe(false);
  expect(first).not.toEqual(second);
  expect(new InstallKey(Buffer.alloc(32, 1)).open(first)).toEqual(data);
});

test('other data stays readable, under any key', () => {
  expect(key.wrap(data, false)).toEqual({ clear: data });
  expect(otherKey.open(key.wrap(data, false))).toEqual(data);
});

function tampered() {
  const bytes = Buffer.from(key.wrap(data, true).sealed, 'base64');
  bytes[bytes.length - 4] ^= 1;
  return { sealed: bytes.toString('base64') };
}

test.each([
  ['sealed with another key', otherKey.wrap(data, true)],
  ['changed by one bit', tampered()],
  ['cut short', { sealed: 'AAAA' }],
])('an envelope that was %s parks its request', (_, envelope) => {
  const fault = expect.objectContaining({ terminal: true, message: expect.stringContaining('another key') });
  expect(() => key.open(envelope)).toThrow(fault);
});

test('a digest follows the value and the key, and not the order of members', () => {
  expect(key.digest({ a: 1, b: 2 })).toBe(key.digest({ b: 2, a: 1 }));
  expect(new Set([key.digest({ a: 1 }), key.digest({ a: 2 }), otherKey.digest({ a: 1 })]).size).toBe(3);
});

test('a Secret whose key is too short is refused by name', async () => {
  const kube = { getOrCreate: async (metadata) => ({ metadata, data: { key: 'c2hvcnQ=' } }) };
  await expect(InstallKey.load(kube, 'reeve', 'key')).rejects.toThrow('the Secret reeve/key must have a "key" of 32');
});
