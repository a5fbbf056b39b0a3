import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import path from 'node:path';
import { parseYaml } from '@reeve/yaml';
import { expect } from 'vitest';
import { createAll, createForWarnings, eventually } from '../harness/cluster.ts';
import { configMap, namespace } from '../harness/objects.ts';
import { applyPolicy, clusterPolicy, labelledFor } from '../harness/policies.ts';
import { ROOT } from '../harness/stack.ts';
import { testOnStack } from '../harness/test-on-stack.ts';

const test = testOnStack();

function examplesIn(name) {
  const page = readFileSync(path.join(ROOT, 'docs', name), 'utf8');
  return [...page.matchAll(/```yaml\n([^]*?)```/g)].map(([, text]) => parseYaml(text));
}

function workload(kind, place, image = 'registry.example/app:1') {
  const labels = { app: 'app' };
  const spec = { restartPolicy: kind === 'Deployment' ? 'Always' : 'Never', containers: [{ name: 'app', image }] };
  const template = { metadata: { labels }, spec };
  const specs = {
    Deployment: { replicas: 0, selector: { matchLabels: labels }, template },
    Job: { suspend: true, template },
    CronJob: { suspend: true, schedule: '0 0 1 1 *', jobTemplate: { spec: { template } } },
  };
  const apiVersion = kind === 'Deployment' ? 'apps/v1' : 'batch/v1';
  return { apiVersion, kind, metadata: { generateName: 'app-', namespace: place }, spec: specs[kind] };
}

/** A policy for the Pods of the namespaces that are labelled with its name. */
function podPolicy(name, validation) {
  const resourceRules = [{ apiGroups: [''], apiVersions: ['v1'], resources: ['pods'], operations: ['CREATE'] }];
  const matchConstraints = { resourceRules, namespaceSelector: { matchLabels: { policy: name } } };
  const spec = { matchConstraints, validations: [validation] };
  return { apiVersion: 'policies.kyverno.io/v1', kind: 'ValidatingPolicy', metadata: { name }, spec };
}

test.concurrent('a policy on the namespace of Pods admits and denies their controllers alike', async ({ stack }) => {
  await createAll(stack, [namespace('open', { policy: 'placed' }), namespace('closed', { policy: 'placed' })]);
  const expression = 'object.metadata.namespace != "closed" && object.spec.containers.size() == 1';
  await applyPolicy(
    stack,
    podPolicy('placed', { expression, messageExpression: '"not in " + namespaceObject.metadata.name' }),
  );
  for (const kind of ['Deployment', 'Job', 'CronJob']) {
    await stack.kube.create(workload(kind, 'open'));
    await expect(stack.kube.create(workload(kind, 'closed'))).rejects.toThrow('Policy placed failed: not in closed');
  }
});

test.concurrent('the policy in the docs is enforced until an exception covers the object', async ({ stack }) => {
  const [policy, , exception] = examplesIn('cel-policies.md');
  const shell = { ...workload('Job', 'tools', 'busybox:latest'), metadata: { name: 'shell', namespace: 'tools' } };
  await stack.kube.create(namespace('tools'));
  await applyPolicy(stack, policy);
  await expect(stack.kube.create(shell)).rejects.toThrow('pin these images: busybox:latest');
  await stack.kube.create(exception);
  await eventually(() => stack.kube.create(shell));
});

test.concurrent('a wrong expression is refused, and a field that Pods lack is warned of', async ({ stack }) => {
  await expect(stack.kube.create(podPolicy('wrong', { expression: 'objet.spec' }))).rejects.toThrow(
    /spec\.validations\[0\]\.expression: .*objet/,
  );
  const warnings = await createForWarnings(
    stack,
    podPolicy('misspelt', { expression: '!has(object.spec.hostNetwrk)' }),
  );
  expect(warnings).toEqual([expect.stringMatching(/undefined field 'hostNetwrk'.*hostNetwork/)]);
});

test.concurrent("a classic rule's CEL reads its parameters and asks the API server's authorizer", async ({ stack }) => {
  const name = 'parameters';
  await stack.kube.create(namespace(name));
  await stack.kube.create(configMap(name, 'limits', { colour: 'green' }));
  const mayDelete = (subject) => `${subject}.group("").resource("secrets").check("delete").allowed()`;
  const cel = {
    paramKind: { apiVersion: 'v1', kind: 'ConfigMap' },
    paramRef: { name: 'limits', parameterNotFoundAction: 'Deny' },
    expressions: [
      { expression: `${mayDelete('authorizer')} && !${mayDelete('authorizer.serviceAccount("default", "nobody")')}` },
      { expression: 'object.data.colour == params.data.colour', message: 'the wrong colour' },
    ],
  };
  const rule = { name: 'colour', match: labelledFor(name), validate: { failureAction: 'Enforce', cel } };
  await applyPolicy(stack, clusterPolicy(name, [rule], { background: false }));
  const painted = (colour) => stack.kube.create(configMap(name, colour, { colour }, { trigger: name }));
  await painted('green');
  await expect(painted('red')).rejects.toThrow('the wrong colour');
});

function labelledPod(place, team) {
  const metadata = { generateName: 'app-', namespace: place, labels: { team } };
  const spec = { containers: [{ name: 'app', image: 'registry.example/app:1' }] };
  return { apiVersion: 'v1', kind: 'Pod', metadata, spec };
}

test.concurrent("the docs' mutations and lookups run on a Pod", async ({ stack }) => {
  const name = 'examples';
  await stack.kube.create(namespace(name, { policy: name }));
  await stack.kube.create(configMap(name, 'teams', { names: '["red"]' }));
  const base = podPolicy(name, {});
  const { matchConstraints } = base.spec;
  const [, mutating] = examplesIn('cel-policies.md');
  const [validating] = examplesIn('cel-libraries.md');
  await applyPolicy(stack, { ...base, kind: 'MutatingPolicy', spec: { matchConstraints, ...mutating } });
  await applyPolicy(stack, { ...base, spec: { matchConstraints, ...validating } });
  const pod = await eventually(() => stack.kube.create(labelledPod(name, 'red')));
  expect(pod.spec).toMatchObject({ enableServiceLinks: false, containers: [{ imagePullPolicy: 'Always' }] });
  await expect(stack.kube.create(labelledPod(name, 'blue'))).rejects.toThrow('Policy examples failed');
});

test.concurrent(
  'a policy asks an outside service, which a namespaced one may not',
  async ({ stack, onTestFinished }) => {
    const service = createServer(({ url }, response) => response.end(JSON.stringify({ known: url === '/red' })));
    await once(service.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => service.close().closeAllConnections());
    const name = 'outside';
    const expression = `http.Get('http://127.0.0.1:${service.address().port}/' + object.metadata.labels.team).known`;
    const policy = podPolicy(name, { expression, message: 'unknown team' });
    await stack.kube.create(namespace(name, { policy: name }));
    await applyPolicy(stack, policy);
    await eventually(() => stack.kube.create(labelledPod(name, 'red')));
    await expect(stack.kube.create(labelledPod(name, 'blue'))).rejects.toThrow('unknown team');
    const namespaced = { ...policy, kind: 'NamespacedValidatingPolicy', metadata: { name, namespace: name } };
    await expect(stack.kube.create(namespaced)).rejects.toThrow('http.* is not allowed in namespaced policies');
  },
);
