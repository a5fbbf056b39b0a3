import { describe, expect, test } from 'vitest';
import { constraint, scene } from '../scene.test-support.ts';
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

describe('a name in an error', () => {
  const blaming = (policy) =>
    `admission webhook "vpol.validate.kyverno.svc-fail" denied the request: Policy ${policy} failed: no`;

  function asker({ isOnRecord = false } = {}) {
    const { index, workloads, audienceOf, put, setPolicy } = scene();
    const secret = constraint(undefined, 'secret');
    put({ ...secret, source: { ...secret.source, kind: 'ValidatingPolicy' } });
    put(constraint('a', 'compute'));
    const causes = [{ policy: { uid: secret.uid }, rule: '', message: 'no' }];
    const denials = isOnRecord ? [{ at: 0, subject: { kind: 'Pod', name: 'web' }, causes }] : [];
    const replica = { index, workloads, denials: { inNamespace: () => denials } };
    const explain = async (errorMessage) => ({
      ...(await answerExplain(replica, { enter: audienceOf }, { namespace: 'a', errorMessage })),
      errorMessage: undefined,
    });
    return { explain, setPolicy };
  }

  test('gets the same answer whether it is a hidden policy or none', async () => {
    const { explain } = asker();
    expect(await explain(blaming('secret'))).toEqual(await explain(blaming('wrong')));
  });

  test("is known if it is the namespace's own", async () => {
    const answer = await asker().explain('pods "x" is forbidden: exceeded quota: compute, requested: pods=1');
    expect(answer).toMatchObject({ basis: 'named-in-error', matchingConstraints: [{ name: 'compute' }] });
  });

  test('is known once the policy has refused something there, unless a NotificationPolicy hides it', async () => {
    const { explain, setPolicy } = asker({ isOnRecord: true });
    expect(await explain(blaming('secret'))).toMatchObject({ matchingConstraints: [{ name: 'secret' }] });
    setPolicy('strict', {});
    expect(await explain(blaming('secret'))).toEqual(await explain(blaming('wrong')));
  });
});
