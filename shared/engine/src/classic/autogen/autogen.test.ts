import { expect, test } from 'vitest';
import { cluster, inputOf, object, policyOf } from '../../../test/fixtures.ts';
import { compilePolicy, mutateObject, ruleCount, validateObject } from '../../index.ts';

const validate = { pattern: { spec: { hostNetwork: false } } };
const pods = (resources) => ({ any: [{ resources: { kinds: ['Pod'], ...resources } }] });
const context = { lookups: cluster(), exceptions: [] };

function compiled(rule, controllers?) {
  const raw = policyOf(rule);
  if (controllers) raw.metadata.annotations = { 'pod-policies.kyverno.io/autogen-controllers': controllers };
  const { policy, problems } = compilePolicy(raw);
  expect(problems).toBeUndefined();
  return policy;
}

const deployment = (template) => object('Deployment', 'team/a', { spec: { template } });
const cronJob = (template) =>
  object('CronJob', 'team/a', { apiVersion: 'batch/v1', spec: { jobTemplate: { spec: { template } } } });

test.each([
  ['Deployment,Job', [['apps/v1/Deployment', 'batch/v1/Job']]],
  ['CronJob', [['batch/v1/CronJob']]],
  ['Rollout,CronJob', [['Rollout'], ['batch/v1/CronJob']]],
  ['none', []],
])('the annotation %s chooses the controllers', (controllers, kinds) => {
  const { rules = [] } = compiled({ validate }, controllers).autogen;
  expect(rules.map(({ match }) => match.any[0].resources.kinds)).toEqual(kinds);
});

test.each([
  ['names', { validate, match: pods({ names: ['a'] }) }],
  ['a selector in exclude', { validate, exclude: pods({ selector: { matchLabels: { a: 'b' } } }) }],
  ['another kind beside Pod', { validate, match: pods({ kinds: ['Pod', 'Service'] }) }],
  ['a JSON patch', { mutate: { patchesJson6902: '- {op: remove, path: /spec/a}' } }],
  ['targets', { mutate: { targets: [{ apiVersion: 'v1', kind: 'Secret' }], patchStrategicMerge: {} } }],
])('a rule with %s stays with Pods', (_, rule) => {
  expect(compiled(rule).rules.map(({ name }) => name)).toEqual(['rule']);
});

test('names are prefixed and cut, and the count leaves them out', () => {
  const name = 'n'.repeat(60);
  const policy = compiled({ name, validate });
  expect(policy.rules.map((rule) => [rule.name, rule.madeFrom])).toEqual([
    [name, undefined],
    [`autogen-${'n'.repeat(55)}`, name],
    [`autogen-cronjob-${'n'.repeat(47)}`, name],
  ]);
  expect(ruleCount(policy)).toEqual({ validate: 1, mutate: 0, generate: 0, verifyimages: 0 });
});

test.each([
  [deployment, 'autogen-rule', '/spec/template/spec/hostNetwork/'],
  [cronJob, 'autogen-cronjob-rule', '/spec/jobTemplate/spec/template/spec/hostNetwork/'],
])('patterns and variables describe the template %#', (controller, name, path) => {
  const policy = compiled({ validate: { ...validate, message: 'app {{ request.object.metadata.labels.app }}' } });
  const input = inputOf(controller({ metadata: { labels: { app: 'inner' } }, spec: { hostNetwork: true } }));
  const results = validateObject({ policy, rules: policy.rules }, input, context);
  expect(results.map(({ status, message }) => [status, message])).toEqual([
    ['fail', `validation error: app inner. rule ${name} failed at path ${path}`],
  ]);
});

test('nested loops patch the template', () => {
  const patchStrategicMerge = { metadata: { labels: { '{{ element0.name }}-{{ element }}': 'seen' } } };
  const inner = { list: 'element.args', patchStrategicMerge };
  const policy = compiled({ mutate: { foreach: [{ list: 'request.object.spec.containers', foreach: [inner] }] } });
  const spec = { containers: [{ name: 'main', args: ['a'] }] };
  const result = mutateObject([{ policy, rules: policy.rules }], inputOf(cronJob({ spec })), context);
  expect(result.object).toEqual(cronJob({ metadata: { labels: { 'main-a': 'seen' } }, spec }));
});

test('CEL expressions read the template', () => {
  const expression = 'object.spec.a == oldObject.metadata.b && namespaceObject.metadata.name != ""';
  const [made] = compiled({ validate: { cel: { expressions: [{ expression }] } } }, 'Job').autogen.rules;
  expect(made.validate.cel.expressions[0].expression).toBe(
    'object.spec.template.spec.a == oldObject.spec.template.metadata.b && namespaceObject.metadata.name != ""',
  );
});
