import { refOf, type KubeObject } from '@reeve/api';
import type { PolicyRef } from '@reeve/engine';
import { hasStatus } from '@reeve/kube';
import { isReady, toStoredPolicy } from '@reeve/policies';
import { expect } from 'vitest';
import { createAll, eventually, patch, remove } from '../../harness/cluster.ts';
import { CEL, CLASSIC } from '../../harness/families.ts';
import { CONFIG_MAP, configMap, namespace } from '../../harness/objects.ts';
import { clusterPolicy, labelledFor, TRIGGER_NAME } from '../../harness/policies.ts';
import { requestsOf } from '../../harness/requests.ts';
import type { Stack } from '../../harness/stack.ts';
import { after, burstsFor, EMPTY_WORLD, isUnpredictable, POLICIES, TRIGGERS, wishesOf } from './model.ts';
import type { PolicyName, Step, Wish, World } from './model.ts';

const ALWAYS = { synchronize: true, existing: true };
const sourcesOf = (home: string): string => `${home}-sources`;

function policyFor(home: string, which: PolicyName, prefix = ''): KubeObject {
  const [name, from] = [`${home}-${which}`, sourcesOf(home)];
  const common = { ...ALWAYS, label: home };
  if (which === 'list')
    return CLASSIC.policy(name, {
      ...common,
      copies: { kind: 'ConfigMap', namespace: from, labels: { listed: 'yes' } },
    });
  if (which === 'copy')
    return CEL.policy(name, { ...common, copies: { kind: 'ConfigMap', namespace: from, name: 's2' } });
  if (which === 'lookup') {
    const place = {
      ...CONFIG_MAP,
      namespace: home,
      name: `${TRIGGER_NAME}-lookup`,
      clone: { namespace: from, name: 's0' },
    };
    const generate = { ...place, synchronize: true, generateExisting: true, orphanDownstreamOnPolicyDelete: false };
    return clusterPolicy(name, [{ match: labelledFor(home), generate }]);
  }
  const { policy, field } = which === 'cel' ? CEL : CLASSIC;
  const output = { name: `${field('metadata.name')}-${which}`, data: { value: `${prefix}-${field('data.value')}` } };
  return policy(name, { ...common, outputs: [output] });
}

function objectFor(home: string, step: Step): KubeObject {
  const value = step.act === 'put' ? step.value : '';
  if (step.of === 'policies') return policyFor(home, step.name as PolicyName, value);
  const labelled = 'labelled' in step && step.labelled;
  if (step.of === 'sources')
    return configMap(sourcesOf(home), step.name, { value }, { listed: labelled && step.name !== 's2' ? 'yes' : 'no' });
  return configMap(home, step.name, { value }, { trigger: labelled ? home : 'none' });
}

async function take(stack: Stack, home: string, step: Step): Promise<void> {
  const object = objectFor(home, step);
  if (step.act === 'put') await stack.kube.apply(object, 'test');
  else if (step.act === 'delete') await remove(stack, object);
  else {
    await patch(stack, object, { data: { value: 'tampered', extra: 'tampered' } }).catch((error: unknown) => {
      if (!hasStatus(error, 404)) throw error;
    });
  }
}

/** Resolves with each output's UID, once the cluster is as the model says and the stream has nothing for its policies. */
function settle(stack: Stack, home: string, world: World, story: string): Promise<Map<string, string | undefined>> {
  const expected = Object.fromEntries(wishesOf(world).map(({ output, value }) => [output, { value }]));
  return eventually(async () => {
    for (const which of POLICIES) {
      const policy = refOf(policyFor(home, which));
      const stored = await stack.kube.get(policy);
      expect(!stored || isReady(toStoredPolicy(stored)), `${which} is Ready, ${story}`).toBe(true);
      expect(await stack.backlog(requestsOf(policy as PolicyRef)), `requests of ${which}, ${story}`).toBe(0);
    }
    const outputs = (await stack.kube.list({ ...CONFIG_MAP, namespace: home })).filter(
      ({ metadata: { name = '' } }) =>
        ![...TRIGGERS, 'kube-root-ca.crt'].includes(name) && !isUnpredictable(world, name),
    );
    expect(Object.fromEntries(outputs.map(({ metadata, data }) => [metadata.name, data])), story).toEqual(expected);
    return new Map(outputs.map(({ metadata }) => [metadata.name!, metadata.uid]));
  });
}

const sameWish = (a: Wish, b: Wish): boolean =>
  a.policy === b.policy && a.trigger === b.trigger && a.output === b.output;

/**
 * Takes bursts of random steps without waiting for Reeve, and after each expects the cluster to settle as the model
 * says. An output that one trigger wanted throughout a burst, and that no step deleted, must keep its UID.
 */
export async function expectToConverge(stack: Stack, seed: number, bursts: number): Promise<void> {
  const home = `seed-${seed}`;
  await createAll(stack, [namespace(home), namespace(sourcesOf(home))]);
  let world = EMPTY_WORLD;
  let uids = new Map<string, string | undefined>();
  for (const [index, burst] of burstsFor(seed, bursts).entries()) {
    let lasting = wishesOf(world);
    for (const step of burst) {
      await take(stack, home, step);
      world = after(world, step);
      const wishes = wishesOf(world).filter(
        ({ output }) => !(step.act === 'delete' && step.of === 'outputs' && step.name === output),
      );
      lasting = lasting.filter((wish) => wishes.some((other) => sameWish(wish, other)));
    }
    const story = `after burst ${index} of seed ${seed}: ${burst.map((step) => Object.values(step).join(' ')).join('; ')}`;
    const settled = await settle(stack, home, world, story);
    for (const { output } of lasting)
      expect(settled.get(output), `the UID of ${output}, ${story}`).toBe(uids.get(output));
    uids = settled;
  }
  for (const which of POLICIES) await remove(stack, policyFor(home, which));
}
