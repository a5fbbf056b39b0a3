import { withoutManagedFields } from '../object-cache.ts';
import { EntryData } from './entry-data.ts';
import { compileEntry, GLOBAL_ENTRY } from './entry-plan.ts';
import { makeCall, queryFor, type EntrySources } from './entry-sources.ts';

/** Loads a GlobalContextEntry that this process does not keep. `undefined` means that there is none. */
export async function readEntryOnce(name: string, sources: EntrySources): Promise<EntryData | undefined> {
  const { kube } = sources;
  const object = await kube.get({ ...GLOBAL_ENTRY, name });
  if (!object) return undefined;
  const compilation = compileEntry(object);
  if (!compilation.ok)
    throw new Error(`the GlobalContextEntry ${name} is invalid: ${compilation.problems[0]?.message}`);
  const { source, projections } = compilation.plan;
  const whole =
    'call' in source
      ? await makeCall(source.call, sources)
      : (await kube.list(await queryFor(source.resource, kube))).map(withoutManagedFields);
  const data = new EntryData(name, projections);
  data.set(() => whole);
  return data;
}
