import { pauseHolds, pausesRef } from '@reeve/policies';
import { policyRefSchema } from '@reeve/requests';
import { counted } from '../../output.ts';
import { policyName } from '../../requests/selection.ts';
import { fault, warning, type Check } from '../check.ts';

export const pauses: Check = {
  name: 'pauses',
  async *run({ kube, names }) {
    const holds = pauseHolds(await kube.get(pausesRef(names)));
    for (const { cause, policy, reason } of holds) {
      const known = policyRefSchema.safeParse(policy).data;
      yield cause === 'unreadable'
        ? fault(`${reason}, so every write is held`, `kubectl -n ${names.namespace} delete configmap ${names.pauses}`)
        : warning(reason, `reeve resume ${known ? policyName(known) : '--all'}`);
    }
    return holds.length > 0 ? counted(holds.length, 'pause') : 'nothing is paused';
  },
};
