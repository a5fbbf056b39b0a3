import { readSettings } from '@reeve/runtime';
import { describe, expect, test } from 'vitest';
import { refusalOf } from './destinations.ts';
import { outboundSettings } from './settings.ts';

// These tests ask for decisions only. Nothing here opens a socket.
const refusal = (url: string, flags = {}) => refusalOf(new URL(url), readSettings(outboundSettings, flags, {}));

describe('the default blocklist', () => {
  test.each([
    '169.254.169.254',
    '169.254.0.1',
    '2852039166',
    '0xa9.0xfe.0xa9.0xfe',
    '[::ffff:169.254.169.254]',
    '[::ffff:a9fe:a9fe]',
    '[64:ff9b::a9fe:a9fe]',
    '[fe80::1]',
    '[fd00:ec2::254]',
    '100.100.100.200',
    'METADATA.google.internal.',
  ])('refuses %s', (host) => expect(refusal(`http://${host}/`)).toMatch(/is on the blocklist$/));

  test.each(['10.96.0.10', '169.255.0.1', '[fd12::1]', 'billing.team.svc'])('lets %s through', (host) =>
    expect(refusal(`http://${host}/`)).toBeUndefined(),
  );

  test('refuses a resolved address that carries a zone', () => {
    expect(readSettings(outboundSettings, {}, {}).httpBlocklist.blocks('fe80::1%eth0')).toBe(true);
  });
});

describe('an allowlist', () => {
  const httpAllowlist = 'https://api.example.com/v1, http://plain.example.com:8080';

  test.each([
    ['https://api.example.com/v1', true],
    ['https://API.example.com.:443/v1/teams?all', true],
    ['http://plain.example.com:8080/any', true],
    ['https://api.example.com/v10', false],
    ['https://api.example.com/v1/../admin', false],
    ['https://api.example.com/v1/..%2fadmin', false],
    ['http://api.example.com/v1', false],
    ['https://api.example.com@other.example.com/v1', false],
    ['http://plain.example.com/any', false],
  ])('allows %s: %s', (url, allowed) => expect(refusal(url, { httpAllowlist }) === undefined).toBe(allowed));

  test('does not override the blocklist', () => {
    expect(refusal('https://api.example.com/v1', { httpAllowlist, httpBlocklist: 'api.example.com' })).toMatch(
      /blocked/,
    );
  });

  test('keeps the query out of its refusal', () => {
    expect(refusal('https://x.example.com/a?key=secret', { httpAllowlist })).toBe(
      'URL "https://x.example.com/a" is not permitted: no matching allowlist entry',
    );
  });
});

test.each([
  [{ httpBlocklist: '10.0.0.0/33' }, /^--http-blocklist must be .* "10.0.0.0\/33" is not$/],
  [{ httpBlocklist: 'https://example.com' }, /^--http-blocklist must be/],
  [{ httpAllowlist: 'example.com' }, /^--http-allowlist must be .* "example.com" is not$/],
])('the setting %j is refused', (flags, message) => {
  expect(() => readSettings(outboundSettings, flags, {})).toThrow(message);
});
