import { describe, expect, test } from 'vitest';
import { nextFailure, RunError } from './backoff.ts';
import { isConfirmed } from './confirmation.ts';
import { MalformedRequestError, NewerFormatError, parseRequest } from './request.ts';
import { FAILURE, requestOf, TRIGGER } from './request.test-support.ts';
import { versionOfRead } from './result.ts';

const bodyOf = (fields) => JSON.stringify(requestOf(fields));

describe('parseRequest', () => {
  test('reads back all that was written, a key named __proto__ included', () => {
    const event = { subresource: '', data: { clear: JSON.parse('{"__proto__":{"a":1}}') } };
    const body = bodyOf({ confirm: { replacedVersion: '7' }, event, failure: FAILURE, applied: ['x'] });
    const parsed = parseRequest(body);
    expect(parsed).toEqual(JSON.parse(body));
    expect(JSON.stringify(parsed.event.data)).toBe('{"clear":{"__proto__":{"a":1}}}');
  });

  test.each([
    ['text that is not JSON, without quoting it', 'password=hunter2', /^the body is not JSON$/],
    ['a list', '[]', /^the body: .*expected object/],
    ['an unknown cause', bodyOf({ cause: 'PATCH' }), /^cause: /],
    ['a trigger with no name', bodyOf({ trigger: { ...TRIGGER, name: '' } }), /^trigger\.name: /],
    ['an id that would change a key', bodyOf({ id: 'a.>' }), /^id: /],
    ['an older format', bodyOf({ format: 0 }), /^format: /],
    ['a failure with no attempt', bodyOf({ failure: { ...FAILURE, attempts: 0 } }), /^failure\.attempts: /],
    ['a due time that no date can hold', bodyOf({ failure: { ...FAILURE, dueAt: 1e300 } }), /^failure\.dueAt: /],
    ['a first failure that no date can hold', bodyOf({ failure: { ...FAILURE, since: -1e17 } }), /^failure\.since: /],
    ['a creation time that no date can hold', bodyOf({ createdAt: 1e17 }), /^createdAt: /],
  ])('refuses %s', (_, body, problem) => {
    expect(() => parseRequest(body)).toThrow(MalformedRequestError);
    expect(() => parseRequest(body)).toThrow(problem);
  });

  test('tells a newer format from a malformed body, whatever else it holds', () => {
    expect(() => parseRequest('{"format":2}')).toThrow(NewerFormatError);
    expect(() => parseRequest('{"format":2}')).toThrow('the body has format 2, and this release reads format 1');
  });
});

describe('isConfirmed', () => {
  const stored = { uid: 't', resourceVersion: '7' };
  const successor = { uid: 'another', resourceVersion: '9' };
  test.each([
    ['CREATE', 'is stored', stored, true],
    ['CREATE', 'is absent', undefined, false],
    ['CREATE', 'is another of the same name', successor, false],
    ['DELETE', 'is still there', stored, false],
    ['DELETE', 'is being finalized', { ...stored, deletionTimestamp: '2030-01-01T00:00:00Z' }, true],
    ['DELETE', 'is absent', undefined, true],
    ['DELETE', 'is another of the same name', successor, true],
    ['UPDATE', 'has the replaced version', stored, false],
    ['UPDATE', 'has moved on', { ...stored, resourceVersion: '8' }, true],
  ])('%s, when the trigger %s', (cause, _, live, confirmed) => {
    for (const event of [undefined, {}]) {
      expect(isConfirmed(requestOf({ cause, event, confirm: { replacedVersion: '7' } }), live)).toBe(confirmed);
    }
  });

  test.each([undefined, successor])('an updated trigger that is now %j is looked at, but proves no event', (live) => {
    const update = { cause: 'UPDATE', confirm: { replacedVersion: '7' } };
    expect(isConfirmed(requestOf(update), live)).toBe(true);
    expect(isConfirmed(requestOf({ ...update, event: {} }), live)).toBe(false);
  });
});

describe('nextFailure', () => {
  test.each([
    [1, 0, 5, false],
    [15, 0, 81_920, false],
    [15, 0.5, 73_728, false],
    [16, 0, 300_000, true],
    [16, 0.5, 270_000, true],
    [5_000, 0, 300_000, true],
  ])('failure %i, with a random %d, waits %i ms; parked: %s', (attempts, random, waitMs, parked) => {
    const next = nextFailure({ ...FAILURE, attempts: attempts - 1 }, new Error('again'), 1_000, random);
    expect(next).toEqual({ attempts, parked, dueAt: 1_000 + waitMs, since: 500, message: 'again' });
  });

  test('a terminal fault parks at once, and a long message is cut', () => {
    const next = nextFailure(undefined, new RunError('x'.repeat(5_000), { terminal: true }), 1_000, 0);
    expect(next).toEqual({ attempts: 1, parked: true, dueAt: 301_000, since: 1_000, message: 'x'.repeat(2_000) });
  });
});

test('the version of a read follows the objects found, and not their order', () => {
  expect([versionOfRead([]), versionOfRead(['7'])]).toEqual(['', '7']);
  expect(versionOfRead(['1', '23'])).toBe(versionOfRead(['23', '1']));
  expect(versionOfRead(['1', '23'])).not.toBe(versionOfRead(['12', '3']));
});
