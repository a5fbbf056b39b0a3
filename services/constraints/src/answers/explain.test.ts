import { expect, test } from 'vitest';
import { scene } from '../scene.test-support.ts';
import { answerExplain } from './explain.ts';

test('says so when a guess leaves out the workload that was named', async () => {
  const { index, workloads, audienceOf } = scene();
  const replica = { index, workloads, denials: { inNamespace: () => [] } };
  const explained = async (workload?) => {
    const question = { namespace: 'a', errorMessage: 'dial tcp 10.0.0.1:5432: i/o timeout', workload };
    return (await answerExplain(replica, { enter: audienceOf }, question)).explanation;
  };
  expect(await explained('wbe')).toMatch(/^There is no workload wbe here.*\nNo network policy/);
  expect(await explained()).toMatch(/^No network policy/);
});
