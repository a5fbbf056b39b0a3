import { expect, test } from 'vitest';
import { celInputOf, celPolicyOf, compiled, named, rulesFor } from '../../test/cel-fixtures.ts';
import { cluster, POD } from '../../test/fixtures.ts';

const policyOf = (spec) =>
  compiled(
    celPolicyOf('DeletingPolicy', {
      schedule: '*/5 * * * *',
      matchConstraints: rulesFor(['pods'], { operations: [] }),
      ...spec,
    }),
  );

test.each([
  ['variables.n0 == 3', 'pass'],
  ['variables.n0 == 4', 'skip'],
  ['object.absent == 1', 'error'],
])('the condition %s gives %s', (condition, status) => {
  const [{ matcher, action }] = policyOf({
    variables: named('object.spec.priority'),
    conditions: named(condition),
  }).rules;
  expect(matcher.matches(celInputOf(POD), cluster())).toBe(true);
  expect(action.evaluate(celInputOf(POD), cluster()).status).toBe(status);
});

test('it is kept out of admission, and has no rules for Pod controllers', () => {
  expect(policyOf({ deletionPropagationPolicy: 'Orphan' })).toMatchObject({
    admission: false,
    rules: [{ action: { type: 'delete', schedule: '*/5 * * * *', propagation: 'Orphan' } }],
  });
});

test.each(['', '61 * * * *', 'soon', '2030-01-01T00:00:00'])('the schedule "%s" is refused', (schedule) => {
  expect(() => policyOf({ schedule })).toThrow('spec.schedule');
});
