import { expect, test } from 'vitest';
import { duration, integer, matching, oneOf, readSettings, SettingError, text } from './settings.ts';

const specs = {
  reconcilePeriod: { ...duration('1h', ''), alias: 'BACKGROUND_SCAN_INTERVAL' },
  shards: integer(16, [1, 256], ''),
  logLevel: oneOf(['info', 'debug'], 'info', ''),
  natsUrl: text('url', ''),
  namespace: matching({ pattern: /^[a-z]+$/, expected: 'letters' }, ''),
};

test('what is not given has its default, or is left out', () => {
  expect(readSettings(specs, {}, {})).toEqual({ reconcilePeriod: 3_600_000, shards: 16, logLevel: 'info' });
});

test.each([
  [{}, { BACKGROUND_SCAN_INTERVAL: '1m30s' }, 90_000],
  [{}, { BACKGROUND_SCAN_INTERVAL: '1m', REEVE_RECONCILE_PERIOD: '2s' }, 2_000],
  [{ reconcilePeriod: '1.5s' }, { REEVE_RECONCILE_PERIOD: 'nonsense' }, 1_500],
])("a flag wins over Reeve's variable, and that over Kyverno's: %j %j", (flags, env, ms) => {
  expect(readSettings(specs, flags, env).reconcilePeriod).toBe(ms);
});

test('an empty value is a value', () => {
  expect(readSettings(specs, { natsUrl: '' }, { REEVE_NATS_URL: 'nats://a' }).natsUrl).toBe('');
});

const DURATION = 'must be a duration from 1ms to 576h, such as 30s or 1h';

test.each([
  [{ shards: '257' }, {}, '--shards must be a whole number from 1 to 256, not "257"'],
  [{ shards: '0' }, {}, '--shards must be a whole number from 1 to 256, not "0"'],
  [{ shards: '1e2' }, {}, '--shards must be a whole number from 1 to 256, not "1e2"'],
  [{}, { REEVE_SHARDS: '' }, 'REEVE_SHARDS must be a whole number from 1 to 256, not ""'],
  [{ logLevel: 'loud' }, {}, '--log-level must be one of info, debug, not "loud"'],
  [{ namespace: 'A' }, {}, '--namespace must be letters, not "A"'],
  [{ reconcilePeriod: '577h' }, {}, `--reconcile-period ${DURATION}, not "577h"`],
  [{ reconcilePeriod: '-1s' }, {}, `--reconcile-period ${DURATION}, not "-1s"`],
  [{}, { BACKGROUND_SCAN_INTERVAL: '5' }, `BACKGROUND_SCAN_INTERVAL ${DURATION}, not "5"`],
])('%j %j is refused, naming where it came from', (flags, env, message) => {
  expect(() => readSettings(specs, flags, env)).toThrow(SettingError);
  expect(() => readSettings(specs, flags, env)).toThrow(message);
});
