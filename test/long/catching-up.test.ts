import { rm } from 'node:fs/promises';
import path from 'node:path';
import { refOf } from '@reeve/api';
import { expect } from 'vitest';
import { createAll, patch, remove, untilAbsent, untilPresent } from '../harness/cluster.ts';
import { CEL, FAMILIES, setUpIn } from '../harness/families.ts';
import { restart, whileNatsIsDown } from '../harness/faults.ts';
import { base64, configMap, configMapRef, namespace, secret, secretRef, trigger } from '../harness/objects.ts';
import { grant } from '../harness/permissions.ts';
import { untilDrained } from '../harness/requests.ts';
import { testOnStack } from '../harness/test-on-stack.ts';

const test = testOnStack({}, (stack) => grant(stack, 'secrets'));

/** Paused first, so that it has no moment in which to see what happens `meanwhile`. */
async function whileReconcilerIsDown(stack, meanwhile) {
  stack.signal('reconciler', 'SIGSTOP');
  try {
    await meanwhile();
  } finally {
    await restart(stack, 'reconciler', 'SIGKILL');
  }
}

test('a new leader catches up with sources that changed, went and came, and follows them again', async ({ stack }) => {
  const prepare = async (family) => {
    const name = `sources-${family.family}`;
    const from = `${name}-from`;
    const source = (each, value = 'one') => configMap(from, each, { value }, { shared: 'yes' });
    await stack.kube.create(namespace(from));
    await createAll(stack, [source('changed'), source('gone')]);
    const copies = { kind: 'ConfigMap', namespace: from, labels: { shared: 'yes' } };
    const { ref } = await setUpIn(stack, family, name, { synchronize: true, copies });
    await stack.kube.create(trigger(name, 'a'));
    await untilDrained(stack, ref);
    await untilPresent(stack, configMapRef(name, 'gone'));
    return { name, source };
  };
  const scenes = await Promise.all(FAMILIES.map(prepare));

  await whileReconcilerIsDown(stack, async () => {
    for (const { source } of scenes) {
      await patch(stack, source('changed'), { data: { value: 'two' } });
      await remove(stack, source('gone'));
      await stack.kube.create(source('new'));
    }
  });
  for (const { name, source } of scenes) {
    await untilPresent(stack, configMapRef(name, 'changed'), { data: { value: 'two' } });
    await untilAbsent(stack, configMapRef(name, 'gone'));
    await untilPresent(stack, configMapRef(name, 'new'));
    await patch(stack, source('new'), { data: { value: 'three' } });
    await untilPresent(stack, configMapRef(name, 'new'), { data: { value: 'three' } });
  }
});

test("with NATS's storage lost too, it finds outputs whose kinds no policy names", async ({ stack }) => {
  const [name, doomed] = ['unnamed-kind', 'deleted-policy'];
  const source = await stack.kube.create(secret('default', 'source', { value: 'one' }));
  const copies = { kind: 'Secret', namespace: 'default', name: 'source' };
  await setUpIn(stack, CEL, name, { synchronize: true, copies });
  const { policy } = await setUpIn(stack, CEL, doomed, {
    synchronize: true,
    outputs: [{ kind: 'LimitRange', spec: { limits: [] } }],
  });
  const [going, staying] = [trigger(name, 'going'), configMap(doomed, 'staying', {}, { trigger: name })];
  await createAll(stack, [going, staying, trigger(doomed, 'a')]);
  const stale = await untilPresent(stack, secretRef(name, 'source'));
  const kept = await untilPresent(stack, secretRef(doomed, 'source'));
  const abandoned = await untilPresent(stack, {
    apiVersion: 'v1',
    kind: 'LimitRange',
    namespace: doomed,
    name: 'a-out',
  });

  await whileReconcilerIsDown(stack, async () => {
    await whileNatsIsDown(stack, async () => {
      await rm(path.join(stack.stateDir, 'reeve-data/nats'), { recursive: true });
      await Promise.all([
        remove(stack, going),
        remove(stack, policy),
        patch(stack, source, { data: { value: base64('two') } }),
      ]);
      // Its outbox would otherwise bring the news.
      await restart(stack, 'admission', 'SIGKILL');
    });
  });
  await untilAbsent(stack, refOf(stale));
  await untilAbsent(stack, refOf(abandoned));
  const followed = await untilPresent(stack, refOf(kept), { data: { value: base64('two') } });
  expect(followed.metadata.uid).toBe(kept.metadata.uid);
});
