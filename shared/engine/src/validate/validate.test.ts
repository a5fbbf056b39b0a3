import { describe, expect, test } from 'vitest';
import { cluster, inputOf, object, POD, podWith, ruleOf } from '../../test/fixtures.ts';
import { CREATE, verdictOf } from '../../test/validation.ts';

const labelled = (labels) => ({ metadata: { labels } });
const when = (key, operator, value, message?) => ({ key, operator, value, message });
const UNKNOWN = '{{ request.object.absent.field }}';
const DELETE = { operation: 'DELETE' };
const containers = 'request.object.spec.containers';

test.each([
  [{ pattern: labelled({ app: 'web' }) }, 'pass', "validation rule 'rule' passed."],
  [{ pattern: labelled({ app: 'db' }) }, 'fail', 'validation error: rule rule failed at path /metadata/labels/app/'],
  [
    { message: 'Not {{ request.name }}', pattern: { spec: { containers: [{ image: 'nginx' }] } } },
    'fail',
    'validation error: Not web. rule rule failed at path /spec/containers/1/image/',
  ],
  [
    { message: UNKNOWN, pattern: { spec: { priority: 4 } } },
    'fail',
    "validation error: variables substitution error in rule rule execution error: resource value '3' does not match '4' at path /spec/priority/",
  ],
  [
    { pattern: { spec: { '^(volumes)': [{ name: 'a' }], priority: 4 } } },
    'error',
    "validation error: rule rule execution error: resource value '3' does not match '4' at path /spec/priority/",
  ],
  [{ pattern: { spec: { '(priority)': 4 } } }, 'skip', expect.stringMatching(/^conditional anchor mismatch/)],
  [{ pattern: { spec: UNKNOWN } }, 'error', expect.stringMatching(/^variable substitution failed: /)],
  [{ pattern: { spec: { priority: '<$(./../most)', '=(most)': 5 } } }, 'pass', "validation rule 'rule' passed."],
  [{ anyPattern: [{ a: 1 }, { kind: 'Pod' }] }, 'pass', "validation rule 'rule' anyPattern[1] passed."],
  [
    { message: 'No.', anyPattern: [{ a: 1 }, { '(kind)': 'Job' }, { b: 1 }] },
    'fail',
    'validation error: No. rule rule[0] failed at path /a/ rule rule[2] failed at path /b/',
  ],
  [{ anyPattern: [{ '(kind)': 'Job' }] }, 'skip', expect.stringMatching(/^rule rule\[0\] skipped: conditional/)],
  [{ anyPattern: [{ kind: 'Pod' }, { a: UNKNOWN }] }, 'error', expect.stringContaining('Unknown key')],
  [{ deny: {} }, 'fail', 'validation error: rule rule failed'],
  [{ deny: { conditions: [when(1, 'Equals', 2)] } }, 'pass', "validation rule 'rule' passed."],
  [
    {
      message: 'No',
      deny: { conditions: { any: [when(1, 'Equals', 2, 'a'), when(1, 'Equals', 1, '{{ request.name }}')] } },
    },
    'fail',
    'No; web',
  ],
  [{ message: UNKNOWN, deny: { conditions: [when(1, 'Equals', 1, 'one')] } }, 'fail', 'one'],
  [
    { message: `Not ${UNKNOWN}`, deny: {} },
    'fail',
    `validation error: rule rule failed, and a variable in its message has no value: Not ${UNKNOWN}`,
  ],
  [{ deny: { conditions: [when(UNKNOWN, 'Equals', 1)] } }, 'error', expect.stringMatching(/^failed to check deny/)],
])('words the verdict of %j', (validate, status, message) => {
  const path = status === 'fail' ? /at path (\S+)\//.exec(message)?.[1] : undefined;
  expect(verdictOf(validate)).toEqual({ status, message, path });
});

test('checks the preconditions first', () => {
  const gated = (key) => verdictOf({ deny: {} }, POD, { rule: { preconditions: [when(key, 'Equals', 'a', 'why')] } });
  expect(gated('a').status).toBe('fail');
  expect(gated('b')).toEqual({ status: 'skip', message: 'preconditions not met; why' });
  expect(gated(UNKNOWN)).toEqual({ status: 'error', message: expect.stringMatching(/^failed to evaluate precond/) });
});

describe.each([false, true])('foreach, with slow lookups: %s', (slow) => {
  const limits = object('ConfigMap', 'team/main', { data: { image: 'nginx' } });
  const loop = async (...foreach) => verdictOf({ foreach }, POD, { lookups: cluster([limits], { slow }) });
  const isMain = [when('{{ element.name }}', 'Equals', 'main')];

  test('holds each element to the pattern, and stops at the first failure', async () => {
    expect(await loop({ list: containers, pattern: { image: 'nginx' } }, { list: containers, deny: {} })).toEqual({
      status: 'fail',
      message: 'validation failure: validation error: rule rule failed at path /image/',
    });
  });

  test('loads a context only for the elements that get as far', async () => {
    const context = [{ name: 'own', configMap: { name: '{{ element.name }}', namespace: 'team' } }];
    const each = { list: containers, context, pattern: { image: '{{ own.data.image }}' } };
    expect(await loop({ ...each, preconditions: { all: isMain } })).toEqual({ status: 'pass', message: 'rule passed' });
    expect(await loop(each)).toMatchObject({ status: 'error' });
  });

  test('describes the object where the element is not the scope', async () => {
    expect(await loop({ list: containers, elementScope: false, pattern: { kind: 'Pod' } })).toMatchObject({
      status: 'pass',
    });
    expect(await loop({ list: "['app']", pattern: labelled({ '{{ element }}': 'web' }) })).toMatchObject({
      status: 'pass',
    });
    expect((await loop({ list: "['app']", elementScope: true, pattern: {} })).message).toContain('got type=string');
  });

  test('nests', async () => {
    const deny = { conditions: [when('{{ element0.name }}{{ elementIndex }}{{ element1 }}', 'Equals', 'side1b')] };
    const { message } = await loop({ list: containers, foreach: [{ list: "['a', 'b']", deny }] });
    expect(message).toBe('validation failure: validation failure: validation error: rule rule failed');
  });

  test('has nothing to say unless an element is judged', async () => {
    expect(await loop({ list: 'request.object.spec.initContainers', deny: {} })).toBeUndefined();
    expect(await loop({ list: containers, pattern: { '(name)': 'other' } })).toBeUndefined();
    expect(
      await loop({ list: containers, preconditions: { all: [when(UNKNOWN, 'Equals', 1)] }, deny: {} }),
    ).toBeUndefined();
  });

  test('tells an absent list by the kind of error, and not by its words', async () => {
    const rule = { context: [{ name: 'map', configMap: { name: 'Unknown key', namespace: 'team' } }] };
    const foreach = [{ list: 'map.data.items', deny: {} }];
    expect(await verdictOf({ foreach }, POD, { rule, lookups: cluster([], { slow }) })).toMatchObject({
      status: 'error',
    });
  });

  test('reports a list that cannot be evaluated, unless another loop passes', async () => {
    const broken = { list: 'length(request.object.spec.priority)', deny: {} };
    expect((await loop(broken)).message).toMatch(/^failed to evaluate list: /);
    expect((await loop(broken, { list: containers, pattern: { name: '?*' } })).status).toBe('pass');
  });
});

test('lets no failed lookup become a verdict', async () => {
  const lookups = { ...cluster(), get: () => Promise.reject(new Error('unreachable')) };
  const rule = { context: [{ name: 'map', configMap: { name: 'a', namespace: 'team' } }] };
  const foreach = [{ list: containers, preconditions: { all: [when('{{ map.data.a }}', 'Equals', 1)] }, deny: {} }];
  await expect(verdictOf({ foreach }, POD, { rule, lookups })).rejects.toThrow('unreachable');
  await expect(verdictOf({ message: '{{ map.data.a }}', deny: {} }, POD, { rule, lookups })).rejects.toThrow(
    'unreachable',
  );
});

test('holds a deletion to deny, and to loops over the old object only', () => {
  const deleting = (validate) => verdictOf(validate, POD, { request: DELETE })?.status;
  expect(deleting({ pattern: { kind: 'Job' } })).toBeUndefined();
  expect(deleting({ anyPattern: [{ kind: 'Job' }] })).toBeUndefined();
  expect(deleting({ foreach: [{ list: containers, deny: {} }] })).toBeUndefined();
  expect(deleting({ foreach: [{ list: 'request.oldObject.spec.containers', pattern: { name: 'x' } }] })).toBe('fail');
  expect(deleting({ deny: { conditions: [when('{{ request.object.kind }}', 'Equals', 'Pod')] } })).toBe('fail');
});

describe('an update that fails', () => {
  const enforced = { failureAction: 'Enforce', pattern: { metadata: { annotations: { ok: 'yes' } } } };
  const update = (was, validate = {}, rule = {}) => {
    const request = { ...CREATE, operation: 'UPDATE', oldObject: podWith({ ok: was }) };
    return verdictOf({ ...enforced, ...validate }, podWith({ ok: 'no' }), { request, rule }).status;
  };
  const matching = (filter) => ({
    match: { any: [{ ...filter, resources: { kinds: ['Pod'], ...filter.resources } }] },
  });

  test('is skipped if the object failed before', () => {
    expect([update('never'), update('yes')]).toEqual(['skip', 'fail']);
  });

  test.each([
    ['the rule allows no existing violations', { allowExistingViolations: false }, {}],
    ['the rule is audited', { failureAction: 'Audit' }, {}],
    ['the rule is for updates only', {}, matching({ resources: { operations: ['UPDATE'] } })],
    ['the rule is for this user only', {}, matching({ subjects: [{ kind: 'User', name: 'ada' }] })],
    ['the old object did not match', {}, matching({ resources: { annotations: { ok: 'no' } } })],
    ['a precondition asks for an update', {}, { preconditions: [when('{{ request.operation }}', 'Equals', 'UPDATE')] }],
  ])('still fails when %s', (_, validate, rule) => {
    expect(update('never', validate, rule)).toBe('fail');
  });
});

test.each([
  [{}, {}, 'audit'],
  [{}, { emitWarning: true }, 'warn'],
  [{}, { validationFailureAction: 'enforce', emitWarning: true }, 'deny'],
  [{ failureAction: 'Audit' }, { validationFailureAction: 'Enforce' }, 'audit'],
  [{ failureActionOverrides: [{ action: 'Enforce', namespaces: ['te*'] }] }, {}, 'deny'],
  [{ failureActionOverrides: [{ action: 'Enforce', namespaces: ['other'] }] }, {}, 'audit'],
  [{ failureActionOverrides: [{ action: 'Enforce' }] }, {}, 'deny'],
  [{ failureActionOverrides: [{ action: 'Enforce', namespaceSelector: { matchLabels: { tier: 'a' } } }] }, {}, 'deny'],
  [{ failureActionOverrides: [{ action: 'Enforce', namespaceSelector: { matchLabels: { tier: 'b' } } }] }, {}, 'audit'],
  [
    { failureAction: 'Enforce' },
    { validationFailureActionOverrides: [{ action: 'audit', namespaces: ['team'] }] },
    'audit',
  ],
  [
    { failureActionOverrides: [{ action: 'Audit', namespaces: ['other'] }] },
    { validationFailureActionOverrides: [{ action: 'Enforce', namespaces: ['team'] }] },
    'audit',
  ],
])('enforces %j in a policy with %j as: %s', (validate, spec, expected) => {
  const lookups = cluster([object('Namespace', 'team', labelled({ tier: 'a' }))]);
  const { action } = ruleOf({ validate: { deny: {}, ...validate } }, spec);
  expect(action.enforcement(inputOf(POD), lookups)).toEqual({ deny: expected === 'deny', warn: expected === 'warn' });
});
