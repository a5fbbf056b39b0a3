import { expect } from 'vitest';
import { startApiProxy } from '../harness/api-proxy.ts';
import { createAll, namesOf, outputsOf, remove } from '../harness/cluster.ts';
import { CONFIG_MAP, namespace, numbered, trigger } from '../harness/objects.ts';
import { runOwnService } from '../harness/own-service.ts';
import { copyValue, setUpPolicy } from '../harness/policies.ts';
import { untilDrained } from '../harness/requests.ts';
import { testOnStack } from '../harness/test-on-stack.ts';
import { until } from '../harness/until.ts';

const POLICY = 'slow';
/** One at a time, these take a minute and a half. */
const TRIGGERS = numbered('trigger', 450);
const WRITE_MS = 200;

const test = testOnStack({ args: ['--empty', '--workers', '0'] });

test('a fan-out of over a minute reads only the triggers that changed after its list', async ({
  stack,
  onTestFinished,
}) => {
  await stack.kube.create(namespace(POLICY));
  await createAll(
    stack,
    TRIGGERS.map((name) => trigger(POLICY, name)),
  );
  const proxy = await startApiProxy(stack.file.apiServer, stack.stateDir);
  const kubeconfig = await proxy.writeKubeconfig('worker', stack.file.apiServer.token);
  const worker = await runOwnService(stack, 'worker', { REEVE_KUBECONFIG: kubeconfig, REEVE_BULK_CONCURRENCY: '1' });
  onTestFinished(() => worker.stop('SIGKILL').finally(proxy.close));
  await until('every shard', async () =>
    (await (await fetch(`${worker.http}/metrics`)).text()).includes(`reeve_shards_held ${stack.store.shards}`),
  );

  const read = [];
  let isWatched = false;
  let writable = Promise.resolve();
  proxy.interfere = ({ method, url }, _response, forward) => {
    isWatched ||= /^\/api\/v1\/configmaps\?.*watch=true/.test(url);
    if (method === 'GET') read.push(...(/(?<=\/configmaps\/)trigger-\d+$/.exec(url) ?? []));
    if (method === 'POST' && url.endsWith('/configmaps')) void writable.then(() => setTimeout(forward, WRITE_MS));
    else forward();
  };
  // Without `synchronize`, admission publishes nothing for a trigger's deletion.
  await setUpPolicy(stack, POLICY, [copyValue({ generateExisting: true })]);
  await until('a watch on the triggers', () => isWatched, 60_000);

  const served = async () =>
    namesOf(await outputsOf(stack, POLICY, CONFIG_MAP)).map((name) => name.replace(/-out$/, ''));
  let resume;
  writable = new Promise((resolve) => (resume = resolve));
  const done = await served();
  const deleted = TRIGGERS.filter((name, index) => index % 10 === 0 && !done.includes(name));
  for (const name of deleted) await remove(stack, trigger(POLICY, name));
  resume();
  await untilDrained(stack, POLICY, 240_000);

  expect(deleted).toEqual(expect.arrayContaining(read));
  // Two runs may have been past their reads: one whose write was on its way, and one whose write was held.
  expect(new Set(read).size).toBeGreaterThanOrEqual(Math.max(deleted.length - 2, 1));
  expect(await served()).toEqual(TRIGGERS.filter((name) => !read.includes(name)).sort());
}, 360_000);
