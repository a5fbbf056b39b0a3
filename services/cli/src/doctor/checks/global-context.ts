import { globalContextStatusSchema } from '@reeve/api';
import { GLOBAL_ENTRY } from '@reeve/lookups';
import { fault, type Check } from '../check.ts';
import { listIfServed } from '../stored-policies.ts';

export const globalContext: Check = {
  name: 'global-context',
  async *run({ kube, names }) {
    const entries = await listIfServed(kube, GLOBAL_ENTRY);
    let loaded = 0;
    for (const { metadata, status } of entries) {
      const ready = globalContextStatusSchema.safeParse(status).data?.conditions?.find(({ type }) => type === 'Ready');
      if (ready?.status === 'True') loaded++;
      else {
        yield fault(
          `the GlobalContextEntry ${metadata.name} has no data: ${ready?.message ?? 'admission has not loaded it'}`,
          `correct the entry, or let ${names.serviceAccounts.admission} read what it names`,
        );
      }
    }
    return `${loaded} of ${entries.length} loaded`;
  },
};
