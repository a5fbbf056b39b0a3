import { expect } from 'vitest';
import { startApiProxy } from '../harness/api-proxy.ts';
import { createAll, outputsOf, patch, remove } from '../harness/cluster.ts';
import { CONFIG_MAP, namespace, numbered, trigger } from '../harness/objects.ts';
import { runOwnService } from '../harness/own-service.ts';
import { copyValue, labelledFor, setUpPolicy } from '../harness/policies.ts';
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
  let created = 0;
  let writable = Promise.resolve();
  proxy.interfere = ({ method, url }, _response, forward) => {
    isWatched ||= /^\/api\/v1\/configmaps\?.*watch=true/.test(url);
    if (method === 'GET') read.push(...(/(?<=\/configmaps\/)trigger-\d+$/.exec(url) ?? []));
    if (method !== 'POST' || !url.endsWith('/configmaps')) return forward();
    void writable.then(() => setTimeout(() => forward(() => created++), WRITE_MS));
  };
  const outputs = async () =>
    new Map((await outputsOf(stack, POLICY, CONFIG_MAP)).map(({ metadata, data }) => [metadata.name, data.value]));
  /** Holds the worker's writes, and changes each tenth trigger from `first` on that has no output yet. */
  async function changeSome(first, change) {
    let resume;
    writable = new Promise((resolve) => (resume = resolve));
    const made = await outputs();
    const names = TRIGGERS.filter((name, index) => index % 10 === first && !made.has(`${name}-out`));
    for (const name of names) await change(trigger(POLICY, name));
    return { names, resume };
  }

  // Without `synchronize`, admission publishes nothing for a deletion; nor for an edit, when only CREATE matches.
  const match = labelledFor(POLICY, 'ConfigMap', ['CREATE']);
  await setUpPolicy(stack, POLICY, [{ match, ...copyValue({ generateExisting: true }) }]);
  await until('the first output', () => created > 0);
  const edited = await changeSome(0, (each) => patch(stack, each, { data: { value: 'second' } }));
  expect(isWatched).toBe(false);
  edited.resume();
  await until('a watch on the triggers', () => isWatched, 60_000);
  const deleted = await changeSome(1, (each) => remove(stack, each));
  const early = await outputs();
  deleted.resume();
  await untilDrained(stack, POLICY, 240_000);

  const made = await outputs();
  expect([...edited.names, ...deleted.names]).toEqual(expect.arrayContaining(read));
  const late = TRIGGERS.filter((name) => !early.has(`${name}-out`));
  const wanted = (name) =>
    deleted.names.includes(name) ? undefined : edited.names.includes(name) ? 'second' : 'first';
  expect(new Set(late.map(wanted))).toEqual(new Set(['first', 'second', undefined]));
  // Two runs may have begun by then: one whose write was on its way, and one whose write was held.
  const stale = late.filter((name) => made.get(`${name}-out`) !== wanted(name));
  expect(stale.length, stale.join()).toBeLessThanOrEqual(2);
  expect(stale.filter((name) => !made.has(`${name}-out`))).toEqual([]);
}, 360_000);
