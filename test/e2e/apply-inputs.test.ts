import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { describe, expect } from 'vitest';
import { test } from '../harness/test-in-example.ts';

const stream = (...documents: object[]) => documents.map((document) => JSON.stringify(document)).join('\n---\n');

const object = (apiVersion: string, kind: string, name: string, rest: object = {}) => ({
  apiVersion,
  kind,
  metadata: { name },
  ...rest,
});

const constraintsOn = (group: string, plural: string) => ({
  resourceRules: [{ apiGroups: [group], apiVersions: ['v1'], operations: ['CREATE'], resources: [plural] }],
});

/** Fails every Service, with the value of the expression as its message. */
const saying = (messageExpression: string, spec: object = {}) => ({
  spec: {
    matchConstraints: constraintsOn('', 'services'),
    validations: [{ expression: 'false', messageExpression }],
    ...spec,
  },
});

const validating = (rest: object) => object('policies.kyverno.io/v1', 'ValidatingPolicy', 'cel', rest);

const classic = (rule: object) =>
  object('kyverno.io/v1', 'ClusterPolicy', 'classic', {
    spec: { rules: [{ name: 'r', match: { any: [{ resources: { kinds: ['Service'] } }] }, ...rule }] },
  });

const limits = { ...object('v1', 'ConfigMap', 'limits'), data: { ports: 'two' } };
const APPLY = 'apply p.yaml -r=checkout-mutated.yaml';

describe.concurrent('reeve apply', () => {
  test('judges payloads from --json', async ({ example }) => {
    const validations = [{ expression: 'object.price * 1.5 < 20.0', message: 'too dear' }];
    example.write('p.yaml', stream(validating({ spec: { evaluation: { mode: 'JSON' }, validations } })));
    example.write('cheap.json', '{"price": 10}');
    example.write('dear.json', '{"price": 14}');
    const { code, stdout } = await example.reeve('apply p.yaml --json cheap.json,dear.json');
    expect([code, stdout]).toEqual([1, expect.stringMatching(/too dear[^]*pass: 1, fail: 1, warn: 0, error: 0/)]);
  });

  test('answers lookups from --context-file', async ({ example }) => {
    example.write(
      'p.yaml',
      stream(validating(saying("resource.Get('v1', 'configmaps', 'default', 'limits').data.ports"))),
    );
    const context = { apiVersion: 'cli.kyverno.io/v1alpha1', kind: 'Context', spec: { resources: [limits] } };
    example.write('context.yaml', stream(context));
    expect((await example.reeve(`${APPLY} --context-file context.yaml`)).stdout).toMatch(/^1 - +two$/m);
  });

  test('learns the plural and scope of a kind from --crd-paths', async ({ example }) => {
    const names = { kind: 'Mouse', plural: 'mice' };
    const spec = { group: 'zoo.example', scope: 'Cluster', names, versions: [{ name: 'v1' }] };
    example.write('crd.yaml', stream(object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'mice', { spec })));
    example.write(
      'p.yaml',
      stream(validating(saying("'squeak'", { matchConstraints: constraintsOn(spec.group, 'mice') }))),
    );
    const mouse = stream(object('zoo.example/v1', 'Mouse', 'm'));
    const applied = (flags: string) => example.reeve(`apply p.yaml -r -${flags}`, mouse);
    expect((await applied('')).code).toBe(0);
    expect((await applied(' --crd-paths crd.yaml')).stdout).toContain('resource /Mouse/m failed');
    expect(await applied(' --crd-paths services.yaml')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('there is no CustomResourceDefinition in services.yaml'),
    });
  });

  test('mutates a --target-resource', async ({ example }) => {
    const targets = [{ apiVersion: 'v1', kind: 'ConfigMap', namespace: 'default', name: 'limits' }];
    const patchStrategicMerge = { data: { by: '{{ request.object.metadata.name }}' } };
    example.write('p.yaml', stream(classic({ mutate: { targets, patchStrategicMerge } })));
    example.write('limits.yaml', stream(limits));
    const { stdout } = await example.reeve(`${APPLY} --target-resource limits.yaml`);
    expect(stdout).toMatch(/patched targets:[^]*ports: two\n {2}by: checkout/);
  });

  test('binds a --parameter-resource', async ({ example }) => {
    const native = (kind: string, rest: object) => object('admissionregistration.k8s.io/v1', kind, 'p', rest);
    const policy = saying('params.data.ports', { paramKind: { apiVersion: 'v1', kind: 'ConfigMap' } });
    const binding = { spec: { policyName: 'p', validationActions: ['Deny'], paramRef: { name: 'limits' } } };
    example.write(
      'p.yaml',
      stream(native('ValidatingAdmissionPolicy', policy), native('ValidatingAdmissionPolicyBinding', binding)),
    );
    example.write('limits.yaml', stream(limits));
    expect((await example.reeve(APPLY)).stdout).toContain('no params found');
    expect((await example.reeve(`${APPLY} --parameter-resource limits.yaml`)).stdout).toMatch(/^1 - +two$/m);
  });

  test('fills a GlobalContextEntry from the resources, and warns of one that calls a service', async ({ example }) => {
    const entry = (name: string, spec: object) => object('kyverno.io/v2', 'GlobalContextEntry', name, { spec });
    const maps = entry('maps', {
      kubernetesResource: { version: 'v1', resource: 'configmaps' },
      projections: [{ name: 'names', jmesPath: '[].metadata.name' }],
    });
    const context = [{ name: 'count', globalReference: { name: 'maps', jmesPath: 'length(@)' } }];
    example.write(
      'p.yaml',
      stream(
        classic({ context, validate: { message: 'counted {{ count }}', deny: {} } }),
        validating(saying("'named ' + globalContext.Get('maps', 'names')[0]")),
      ),
    );
    example.write(
      'more.yaml',
      stream(limits, maps, entry('far', { apiCall: { service: { url: 'http://127.0.0.1:1' } } })),
    );
    const { stdout, stderr } = await example.reeve(`${APPLY},more.yaml`);
    expect(stdout).toMatch(/counted 1[^]*named limits/);
    expect(stderr).toContain('GlobalContextEntry far calls a service, so it has no data here');
  });

  test('calls a service from either language', async ({ example, onTestFinished }) => {
    const server = createServer((request, response) => response.end(JSON.stringify({ path: request.url })));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    const context = [{ name: 'answer', apiCall: { service: { url: `${url}/one` } } }];
    example.write(
      'p.yaml',
      stream(
        classic({ context, validate: { message: 'got {{ answer.path }}', deny: {} } }),
        validating(saying(`'got ' + http.Get('${url}/two').path`)),
      ),
    );
    expect((await example.reeve(APPLY)).stdout).toMatch(/got \/one[^]*got \/two/);
  });
});
