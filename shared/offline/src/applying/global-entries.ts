import { globalContextEntrySchema, type GlobalContextEntry, type KubeObject } from '@reeve/api';
import type { Lookups } from '@reeve/engine';
import { isJsonObject, type Json } from '@reeve/json';
import { parseFormat, type Warn } from '../formats/format.ts';
import { search } from '../formats/mocks.ts';

export const isGlobalEntry = ({ apiVersion, kind }: KubeObject): boolean =>
  kind === 'GlobalContextEntry' && apiVersion.startsWith('kyverno.io/');

export function warnOfServiceEntries(objects: readonly KubeObject[], warn: Warn): void {
  for (const { metadata, spec } of objects.filter(isGlobalEntry)) {
    if (!isJsonObject(spec) || !isJsonObject(spec.apiCall) || !spec.apiCall.service) continue;
    warn(`GlobalContextEntry ${metadata.name} calls a service, so it has no data here: give its data in a test`);
  }
}

async function load({ spec }: GlobalContextEntry, lookups: Lookups): Promise<Json | undefined> {
  const { kubernetesResource, apiCall } = spec;
  if (!kubernetesResource) return lookups.call({ method: 'GET', path: apiCall?.urlPath ?? '' });
  const { group = '', version, resource, namespace } = kubernetesResource;
  const [kind] = await lookups.resolveKinds({ group, version, kind: '*', plural: resource, subresource: '' });
  return kind ? lookups.list({ ...kind, namespace }) : [];
}

/** Answers for GlobalContextEntries from the objects that `lookups` holds. One that calls a service has no data. */
export function globalEntriesOver(objects: readonly KubeObject[], lookups: Lookups): Lookups['globalEntry'] {
  const entries = objects.map((object) =>
    parseFormat(globalContextEntrySchema, object, `GlobalContextEntry ${object.metadata.name}`),
  );
  return async (name, projection) => {
    const entry = entries.find(({ metadata }) => metadata.name === name);
    const data = entry && (await load(entry, lookups));
    if (!projection || data === undefined) return data;
    const found = entry?.spec.projections?.find((each) => each.name === projection);
    return found && search(found.jmesPath, data, `GlobalContextEntry ${name}`);
  };
}
