import { counted } from '../../output.ts';
import { fault, type Check } from '../check.ts';
import { readLeases } from '../leases.ts';

export const shards: Check = {
  name: 'shards',
  async *run(patient) {
    const { namespace, leases: names } = patient.names;
    const leases = await readLeases(patient);
    const advice = `see that workers are ready (kubectl -n ${namespace} get pods). During a handover this passes in seconds`;
    const workers = [...leases].filter(([name, { alive }]) => alive && name.startsWith(names.worker(''))).length;
    // Said first, since it needs no answer from NATS.
    if (workers === 0) yield fault('no worker is alive', advice);

    const count = (await (await patient.inspector()).stream()).shards;
    const unowned = Array.from({ length: count }, (_, shard) => shard).filter((shard) => {
      const holder = leases.get(names.shard(shard))?.holder;
      return !holder || !leases.get(names.worker(holder))?.alive;
    });
    if (unowned.length > 0)
      yield fault(`no live worker holds these shards, so their work waits: ${unowned.join(', ')}`, advice);
    return `${count - unowned.length} of ${count} held, by ${counted(workers, 'worker')}`;
  },
};
