import { expect, test } from 'vitest';
import { constraint, scene } from '../scene.test-support.ts';
import { answerRemediation } from './remediation.ts';

test('takes the name of a cluster-wide policy only where its refusal has shown it', async () => {
  const { index, workloads, audienceOf, put, setPolicy } = scene();
  const [objector, silent] = [constraint(undefined, 'need-team'), constraint(undefined, 'silent')];
  for (const each of [objector, silent]) put(each);
  const denial = { causes: [{ policy: { uid: objector.uid }, rule: 'team', message: 'no team' }] };
  const replica = { index, workloads, denials: { inNamespace: (namespace) => (namespace === 'a' ? [denial] : []) } };
  const ask = (namespace, name) => answerRemediation(replica, { enter: audienceOf }, { namespace, name });

  expect((await ask('a', 'need-team')).constraint.name).toBe('need-team');
  const [listed] = await audienceOf('a').show([objector]);
  expect((await ask('a', listed.uid)).constraint).toEqual(listed);
  await expect(ask('a', 'silent')).rejects.toThrow('no constraint of that name');
  await expect(ask('b', 'need-team')).rejects.toThrow('no constraint of that name');
  setPolicy('default', {});
  await expect(ask('a', 'need-team')).rejects.toThrow('no constraint of that name');
});
