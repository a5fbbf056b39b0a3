import { expect, test } from 'vitest';
import { celPolicyOf, exceptionOf, named, resultsOf } from '../../test/cel-fixtures.ts';

const expression =
  'object.spec.containers.all(c, c.image in exceptions.allowedImages || c.name in exceptions.allowedValues)';
const under = (exceptions, spec = {}) =>
  resultsOf(celPolicyOf('ValidatingPolicy', { validations: [{ expression }], ...spec }), { exceptions })[0];
const broken = () => exceptionOf('broken', { matchConditions: named('object.absent == 1') });

test.each([
  [{ matchConditions: named('object.metadata.name == "web"') }, 'skip'],
  [{ matchConditions: named('object.metadata.name == "db"') }, 'fail'],
  [{ policyRefs: [{ kind: 'MutatingPolicy', name: 'policy' }] }, 'fail'],
  [{ reportResult: 'pass' }, 'pass'],
  [{ expiresAt: '2030-01-01T00:00:00Z' }, 'fail'],
  [{ expiresAt: '2030-01-03T00:00:00Z' }, 'skip'],
])('%j gives %s', (spec, status) => {
  expect(under([exceptionOf('one', spec)]).status).toBe(status);
});

test('images and values of several exceptions add up, and the policy still runs', () => {
  const images = exceptionOf('images', { images: ['nginx'] });
  expect(under([images]).status).toBe('fail');
  expect(under([images, exceptionOf('values', { allowedValues: ['side'] })]).message).toBe('success');
});

test('the highest priority decides what is reported', () => {
  const high = exceptionOf('high', { reportResult: 'pass' }, { 'polex.kyverno.io/priority': '10' });
  expect(under([exceptionOf('low', {}), high]).message).toBe(
    'rule is passed due to policy exception: team/low, team/high',
  );
});

test("one that cannot be evaluated follows the policy's failurePolicy, and undoes no other", () => {
  expect(under([broken()]).status).toBe('error');
  expect(under([broken()], { failurePolicy: 'Ignore' }).status).toBe('fail');
  expect(under([exceptionOf('sound', {}), broken()]).status).toBe('skip');
});

test.each([
  [{ policyRefs: [] }, 'at least one policy ref'],
  [{ policyRefs: [{ kind: '', name: 'a' }] }, 'must specify policy kind'],
  [{ expiresAt: 'tomorrow' }, 'spec.expiresAt'],
  [{ matchConditions: named('objet.x') }, 'spec.matchConditions[0].expression'],
])('%j is refused', (spec, message) => {
  expect(() => exceptionOf('one', spec)).toThrow(message);
});
