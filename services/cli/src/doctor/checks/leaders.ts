import { fault, type Check } from '../check.ts';
import { readLeases } from '../leases.ts';

const WITHOUT_LEADER = {
  admission: 'new policies do not become Ready',
  reconciler: 'there are no ticks and no repairs',
};

export const leaders: Check = {
  name: 'leaders',
  async *run(patient) {
    const { namespace, leases: names } = patient.names;
    const leases = await readLeases(patient);
    const seen: string[] = [];
    for (const service of ['admission', 'reconciler'] as const) {
      const lease = leases.get(names[service]);
      seen.push(`${service} has ${lease?.alive ? lease.holder : 'none'}`);
      if (lease?.alive) continue;
      yield fault(
        `${service} has no leader, so ${WITHOUT_LEADER[service]}`,
        `see that it runs (kubectl -n ${namespace} get pods): its log and its /readyz say what it waits for`,
      );
    }
    return seen.join(', ');
  },
};
