import { readdirSync } from 'node:fs';
import path from 'node:path';
import { readDocument, readResources } from '@reeve/offline';
import { expect } from 'vitest';
import { createAll, createForWarnings, eventually, untilPresent } from '../harness/cluster.ts';
import { run } from '../harness/commands.ts';
import { CORPUS } from '../harness/corpus.ts';
import { namespace, numbered } from '../harness/objects.ts';
import { applyPolicy } from '../harness/policies.ts';
import { REEVE } from '../harness/stack.ts';
import { testOnStack } from '../harness/test-on-stack.ts';
import { inParallel } from '../harness/until.ts';
import { callWebhook, creationReview } from '../harness/webhook-client.ts';

const PER_COMMAND = 500;

/** The case's policy, enforced, and only in a namespace of its own. */
function enforcedIn(where, { spec, metadata, ...policy }) {
  const named = { ...policy, metadata: { ...metadata, name: where } };
  if (policy.kind === 'ClusterPolicy') {
    const rules = spec.rules.map((rule) => ({ ...rule, validate: { ...rule.validate, failureAction: 'Enforce' } }));
    return {
      ...named,
      kind: 'Policy',
      metadata: { ...named.metadata, namespace: where },
      spec: { ...spec, background: false, rules },
    };
  }
  const namespaceSelector = { matchLabels: { 'kubernetes.io/metadata.name': where } };
  const evaluation = { background: { enabled: false } };
  return {
    ...named,
    spec: {
      ...spec,
      evaluation,
      validationActions: ['Deny'],
      matchConstraints: { ...spec.matchConstraints, namespaceSelector },
    },
  };
}

function readCases() {
  const root = path.join(CORPUS, 'policies');
  const files = readdirSync(root, { recursive: true }).filter((file) =>
    /^pod-security.*kyverno-test\.yaml$/.test(file),
  );
  return numbered('case', files.length).map((where, index) => {
    const file = path.join(root, files[index]);
    const { policies, resources } = readDocument(file);
    const read = (names) => readResources(names.map((name) => path.join(path.dirname(file), name)));
    const pods = read(resources).filter(({ kind }) => kind === 'Pod');
    return {
      where,
      label: files[index].split('/.kyverno-test')[0],
      policy: enforcedIn(where, read(policies)[0]),
      pods: pods.map((pod) => ({ ...pod, metadata: { ...pod.metadata, namespace: where } })),
    };
  });
}

const cases = readCases();
const test = testOnStack({ args: ['--empty', '--workers', '1'] }, async (stack) => {
  await createAll(
    stack,
    cases.map(({ where }) => namespace(where)),
  );
  await Promise.all(cases.map(({ policy }) => applyPolicy(stack, policy)));
  for (const { where } of cases)
    await untilPresent(stack, { apiVersion: 'v1', kind: 'ServiceAccount', namespace: where, name: 'default' });
});

/** What the webhook says. The API server finds some of the cases' Pods invalid before it asks: those are sent straight to it. */
async function liveDenial(stack, pod, policy) {
  const refusal = await createForWarnings(stack, pod, '?dryRun=All').then(
    () => undefined,
    (error) => error.message,
  );
  if (refusal === undefined || refusal.includes('denied the request')) return { refusal, isDirect: false };
  const core = { group: '', version: 'v1' };
  const body = creationReview(pod, {
    kind: { ...core, kind: 'Pod' },
    resource: { ...core, resource: 'pods' },
    dryRun: true,
  });
  const route = policy.kind === 'Policy' ? '/validate/fail' : `/vpol/${policy.metadata.name}`;
  const { text } = await callWebhook(stack, { path: route, body, headers: { 'content-type': 'application/json' } });
  return { refusal: JSON.parse(text).response.status?.message, isDirect: true };
}

test('reeve check agrees with the live webhook on every Pod of the Pod Security cases', async ({ stack }) => {
  const all = cases.flatMap(({ pods, ...rest }) => pods.map((pod) => ({ pod, ...rest })));
  const headers = { authorization: `Bearer ${stack.file.apiServer.token}` };
  await eventually(async () => {
    const answer = await fetch(`${stack.processes('constraints')[0].api}/api/v1/status`, { headers });
    const constrained = (await answer.json()).namespaceSummaries.map((each) => each.namespace);
    expect(constrained).toEqual(expect.arrayContaining(cases.map(({ where }) => where)));
  });
  const checked = [];
  for (let from = 0; from < all.length; from += PER_COMMAND) {
    const input = JSON.stringify({
      apiVersion: 'v1',
      kind: 'List',
      items: all.slice(from, from + PER_COMMAND).map(({ pod }) => pod),
    });
    const { stdout, stderr, code } = await run(process.execPath, [REEVE, 'check', '-f', '-', '-o', 'json'], {
      input,
      env: { KUBECONFIG: stack.file.kubeconfig },
    });
    expect({ code, stderr }).toEqual({ code: 1, stderr: '' });
    checked.push(...JSON.parse(stdout).objects);
  }

  const counts = { cases: cases.length, admitted: 0, refused: 0, direct: 0 };
  const disagreements = [];
  await inParallel(all.length, 4, async (index) => {
    const { pod, policy, label } = all[index];
    const { refusal, isDirect } = await liveDenial(stack, pod, policy);
    const { verdict, findings } = checked[index];
    const denials = findings.filter((each) => each.outcome === 'deny' && each.policy === policy.metadata.name);
    const liveRules = [...(refusal ?? '').matchAll(/^ {2}([\w-]+): /gm)].map(([, rule]) => rule).sort();
    const agrees =
      (isDirect ? denials.length > 0 : verdict !== 'admitted') === (refusal !== undefined) &&
      denials.length > 0 === (refusal !== undefined) &&
      denials
        .flatMap(({ rule }) => rule ?? [])
        .sort()
        .join() === liveRules.join();
    if (!agrees) disagreements.push({ label, pod: pod.metadata.name, refusal, findings });
    counts[refusal ? 'refused' : 'admitted']++;
    counts.direct += Number(isDirect);
  });
  console.log(counts);
  expect(disagreements).toEqual([]);
  expect(Math.min(counts.admitted, counts.refused)).toBeGreaterThan(cases.length);
});
