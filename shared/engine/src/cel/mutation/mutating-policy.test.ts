import { describe, expect, test } from 'vitest';
import { exceptionOf, named, rulesFor } from '../../../test/cel-fixtures.ts';
import { cluster, object, POD } from '../../../test/fixtures.ts';
import { compilePolicy } from '../../index.ts';
import { apply, jsonPatch, label, mutate, mutatingPolicy } from './mutating-policy.test-support.ts';

const labelsAfter = (policies, options?) => mutate(policies, options).object.metadata.labels;

test('each mutation sees the one before, and a variable keeps its value', () => {
  const { one, two, copy } = labelsAfter(
    mutatingPolicy({
      variables: named('random()'),
      mutations: [
        label('one', 'variables.n0'),
        label('two', 'variables.n0'),
        label('copy', 'object.metadata.labels.one'),
      ],
    }),
  );
  expect(one).toMatch(/^\w{8}$/);
  expect([two, copy]).toEqual([one, one]);
});

test('two policies in one review draw different random text', () => {
  const drawing = (name) => ({ ...mutatingPolicy({ mutations: [label(name, 'random()')] }), metadata: { name } });
  const { one, two } = labelsAfter([drawing('one'), drawing('two')]);
  expect([one.length, two.length, one === two]).toEqual([8, 8, false]);
});

test('a lookup that has to wait does not apply an earlier mutation twice', async () => {
  const append = jsonPatch("[JSONPatch{op: 'add', path: '/spec/priority', value: object.spec.priority + 1}]");
  const policy = mutatingPolicy({ mutations: [append, label('x', "resource.Get('v1', 'nodes', '', 'n').kind")] });
  const { object: patched } = await mutate(policy, { lookups: cluster([object('Node', 'n')], { slow: true }) });
  expect([patched.spec.priority, patched.metadata.labels.x]).toEqual([4, 'Node']);
});

test('passes without a change, with its audit annotations', () => {
  const auditAnnotations = [{ key: 'app', valueExpression: 'string(object.metadata.labels.app)' }];
  const { object: patched, results } = mutate(mutatingPolicy({ mutations: [label('app', "'web'")], auditAnnotations }));
  expect(patched).toBe(POD);
  expect(results).toMatchObject([{ status: 'pass', message: 'success', properties: { app: 'web' } }]);
});

test.each([
  [{ matchConditions: named('false') }, 'skip'],
  [{ matchConditions: named('object.absent'), failurePolicy: 'Ignore' }, 'error'],
  [{ mutations: [label('a', "'1'"), label('b', 'object.absent')] }, 'error'],
])('%j changes nothing', (spec, status) => {
  expect(mutate(mutatingPolicy({ mutations: [label('a', "'1'")], ...spec }))).toMatchObject({
    results: [{ status }],
    object: POD,
  });
  expect(labelsAfter(mutatingPolicy({ mutations: [label('a', "'1'")], ...spec }))).toEqual(POD.metadata.labels);
});

test.each([
  ['IfNeeded', 'late'],
  ['Never', 'none'],
])('with reinvocationPolicy %s, a policy sees %s of a later one', (reinvocationPolicy, seen) => {
  const first = mutatingPolicy({
    reinvocationPolicy,
    mutations: [label('seen', "object.metadata.labels.?b.orValue('none')")],
  });
  expect(labelsAfter([first, mutatingPolicy({ mutations: [label('b', "'late'")] })]).seen).toBe(seen);
});

test('an exception skips the policy, or gives it values', () => {
  const policy = mutatingPolicy({ mutations: [label('allowed', "exceptions.allowedValues.join('.')")] });
  const under = (spec) => ({
    exceptions: [exceptionOf('e', { policyRefs: [{ kind: 'MutatingPolicy', name: 'policy' }], ...spec })],
  });
  expect(mutate(policy, under({})).results).toMatchObject([{ status: 'skip' }]);
  expect(labelsAfter(policy, under({ allowedValues: ['a', 'b'] })).allowed).toBe('a.b');
});

test('a namespaced policy leaves other namespaces alone', () => {
  const mutations = [label('a', "'1'")];
  expect(labelsAfter(mutatingPolicy({ mutations }, 'team')).a).toBe('1');
  expect(mutate(mutatingPolicy({ mutations }, 'other')).results).toEqual([]);
});

test('in JSON mode it patches a payload', () => {
  const spec = {
    matchConstraints: undefined,
    evaluation: { mode: 'JSON' },
    mutations: [apply('Object{list: [object.n + 1]}')],
  };
  const [{ action }] = compilePolicy(mutatingPolicy(spec)).policy.rules;
  const resource = { group: '', version: '', kind: '', plural: '', subresource: '' };
  const outcome = action.evaluate({ resource, namespace: '', name: '', object: { n: 1, list: [0] } }, cluster());
  expect(outcome).toEqual({ status: 'pass', value: { n: 1, list: [2] } });
});

describe('autogen', () => {
  const template = { metadata: { labels: { app: 'web' } }, spec: { containers: [{ name: 'main' }] } };
  const expression = `Object {
    // The braces in this comment } and in the string below do not end the literal.
    metadata: Object.metadata{annotations: {'brace': '}', 'app': string(object.metadata.labels.app)}},
    spec: Object.spec{containers: object.spec.containers.map(c, Object.spec.containers{name: c.name, tty: true})}
  }`;
  const spec = { matchConditions: named('size(object.spec.containers) == 1'), mutations: [apply(expression)] };
  const expected = {
    metadata: { ...template.metadata, annotations: { brace: '}', app: 'web' } },
    spec: { containers: [{ name: 'main', tty: true }] },
  };

  test('patches the template of a Deployment and of a CronJob', () => {
    const deployment = object('Deployment', 'team/web', { spec: { template } });
    const cronJob = {
      ...object('CronJob', 'team/web', { spec: { jobTemplate: { spec: { template } } } }),
      apiVersion: 'batch/v1',
    };
    expect(mutate(mutatingPolicy(spec), { object: deployment }).object).toEqual({
      ...deployment,
      spec: { template: expected },
    });
    expect(mutate(mutatingPolicy(spec), { object: cronJob }).object.spec.jobTemplate.spec.template).toEqual(expected);
  });

  test('lists the chosen controllers in the status', () => {
    const { autogen } = compilePolicy(
      mutatingPolicy({ ...spec, autogen: { podControllers: { controllers: ['jobs'] } } }),
    ).policy;
    expect(Object.keys(autogen.configs)).toEqual(['defaults']);
    expect(autogen.configs.defaults.spec.matchConditions[0].expression).toBe(
      'size(object.spec.template.spec.containers) == 1',
    );
  });
});

test.each([
  [{ mutations: [apply("'text'")] }, 'spec.mutations[0].applyConfiguration'],
  [{ mutations: [jsonPatch('Object{}')] }, 'spec.mutations[0].jsonPatch'],
  [{ mutations: [{ patchType: 'JSONPatch' }] }, 'spec.mutations[0].jsonPatch'],
  [{ evaluation: { admission: { enabled: false } } }, 'spec.evaluation'],
  [{ targetMatchConstraints: { expression: '1' } }, 'spec.targetMatchConstraints.expression'],
  [{ targetMatchConditions: named('typo') }, 'spec.targetMatchConditions[0].expression'],
  [
    {
      autogen: { mutatingAdmissionPolicy: { enabled: true } },
      variables: named('true'),
      matchConditions: named('variables.n0'),
    },
    'spec.matchConditions[0].expression',
  ],
  [{ matchConstraints: {} }, 'spec.matchConstraints'],
])('%j is refused', (spec, path) => {
  expect(compilePolicy(mutatingPolicy(spec)).problems.map((problem) => problem.path)).toEqual([path]);
});

describe('a MutatingAdmissionPolicy', () => {
  const apiVersion = 'admissionregistration.k8s.io/v1beta1';
  const policyOf = (spec) => ({
    apiVersion,
    kind: 'MutatingAdmissionPolicy',
    metadata: { name: 'native' },
    spec: { matchConstraints: rulesFor(['pods']), paramKind: { apiVersion: 'v1', kind: 'ConfigMap' }, ...spec },
  });
  const lookups = cluster(['a', 'b'].map((name) => object('ConfigMap', `team/${name}`)));
  const bound = (spec) => ({
    lookups,
    bindings: [
      {
        apiVersion,
        kind: 'MutatingAdmissionPolicyBinding',
        metadata: { name: 'use' },
        spec: { policyName: 'native', ...spec },
      },
    ],
  });
  const appending = policyOf({ mutations: [label('app', 'object.metadata.labels.app + params.metadata.name')] });

  test('runs once for each parameter, or once for their list', () => {
    expect(labelsAfter(appending, bound({ paramRef: { name: 'b' } })).app).toBe('webb');
    expect(labelsAfter(appending, bound({ paramRef: { selector: {} } })).app).toBe('webab');
    const counting = policyOf({ mutations: [label('n', 'string(size(params.items))')] });
    expect(labelsAfter(counting, bound({ paramRef: { selector: {} } })).n).toBe('2');
  });

  test('is narrowed by its binding and its conditions, and fails without its parameter', () => {
    const statuses = (policy, spec) => mutate(policy, bound(spec)).results.map(({ status }) => status);
    expect(statuses(appending, { matchResources: rulesFor(['secrets']) })).toEqual([]);
    expect(statuses(appending, { paramRef: { name: 'absent' } })).toEqual(['error']);
    const conditional = policyOf({ matchConditions: named("params.metadata.name == 'a'") });
    expect([
      statuses(conditional, { paramRef: { name: 'a' } }),
      statuses(conditional, { paramRef: { name: 'b' } }),
    ]).toEqual([['pass'], ['skip']]);
  });
});
