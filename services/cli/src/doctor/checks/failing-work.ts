import { describeObject } from '@reeve/api';
import type { RequestSummary } from '@reeve/requests';
import { counted } from '../../output.ts';
import { policyName } from '../../requests/selection.ts';
import { fault, warning, type Check } from '../check.ts';

export const failingWork: Check = {
  name: 'failing-work',
  async *run(patient) {
    const failing = await (await patient.inspector()).list({ lane: 'retry' });
    const groups = new Map<string, { example: RequestSummary; count: number }>();
    for (const request of failing) {
      const key = `${request.state} ${policyName(request.policy)}`;
      const { example = request, count = 0 } = groups.get(key) ?? {};
      groups.set(key, { example, count: count + 1 });
    }
    for (const { example, count } of groups.values()) {
      const { id, state, policy, trigger, failure } = example;
      const cause = `${describeObject(trigger)}: ${failure?.error ?? 'it has only just failed'}`;
      yield (state === 'parked' ? fault : warning)(
        `${describeObject(policy)} has ${counted(count, 'request')} ${state === 'parked' ? state : 'in backoff'}, such as for ${cause}`,
        `reeve requests show ${id}; once the cause is fixed, reeve requests retry --all -A --policy ${policyName(policy)}`,
      );
    }
    const parked = failing.filter(({ state }) => state === 'parked').length;
    return `${parked} parked, ${failing.length - parked} in backoff`;
  },
};
