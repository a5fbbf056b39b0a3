import { podTemplatePath } from '@reeve/api';
import { isJsonObject, setOwn, type Json, type JsonObject } from '@reeve/json';
import type { EngineSettings } from '../lookups.ts';
import type { FieldPath } from '../rule.ts';

export const CONTAINER_LISTS = ['initContainers', 'containers', 'ephemeralContainers'];
const CONTROLLERS = ['DaemonSet', 'Deployment', 'Job', 'ReplicaSet', 'ReplicationController', 'StatefulSet'];

/** Where each kind keeps the spec of its Pods. */
export const POD_SPECS = new Map<string, FieldPath>(
  ['Pod', 'CronJob', ...CONTROLLERS].map((kind) => [kind, [...podTemplatePath(kind), 'spec']]),
);

/** What `imagesOf` reads of an object, for the kinds that pass the test. */
export function imageFields(isCandidate: (kind: string) => boolean): FieldPath[] {
  return [...POD_SPECS].flatMap(([kind, path]) =>
    isCandidate(kind) ? CONTAINER_LISTS.map((field) => [...path, field]) : [],
  );
}

function splitOnce(text: string, index: number): [string, string | undefined] {
  return index < 0 ? [text, undefined] : [text.slice(0, index), text.slice(index + 1)];
}

/** `reference` ends in the digest if there is one, and otherwise in the tag. */
export type ImageDescription = Record<'path' | 'name' | 'reference' | 'referenceWithTag', string> &
  Partial<Record<'registry' | 'tag' | 'digest', string>>;

export function describeImage(image: string, settings: EngineSettings): ImageDescription {
  const [tagged, digest] = splitOnce(image, image.indexOf('@'));
  const [repository, givenTag] = splitOnce(tagged, tagged.indexOf(':', tagged.lastIndexOf('/') + 1));
  const [first, rest] = splitOnce(repository, repository.indexOf('/'));
  const namesHost = rest !== undefined && /[.:A-Z]|^localhost$/.test(first);
  const assumed = settings.enableDefaultRegistryMutation ? settings.defaultRegistry : undefined;
  const [registry, path] = namesHost ? [first, rest] : [assumed, repository];
  const fullName = registry === undefined ? path : `${registry}/${path}`;
  const tag = givenTag ?? (digest === undefined ? 'latest' : undefined);
  const referenceWithTag = `${fullName}:${tag ?? ''}`;
  const reference = digest === undefined ? referenceWithTag : `${fullName}@${digest}`;
  const description: ImageDescription = {
    path,
    name: path.slice(path.lastIndexOf('/') + 1),
    reference,
    referenceWithTag,
  };
  if (registry !== undefined) description.registry = registry;
  if (tag !== undefined) description.tag = tag;
  if (digest !== undefined) description.digest = digest;
  return description;
}

/** The `images` variable: by container list, then by container name. Absent for an object without images. */
export function imagesOf(kind: string, object: JsonObject, settings: EngineSettings): JsonObject | undefined {
  const path = POD_SPECS.get(kind);
  const spec = path?.reduce<Json | undefined>((value, key) => (isJsonObject(value) ? value[key] : undefined), object);
  if (!path || !isJsonObject(spec)) return undefined;
  let images: Record<string, JsonObject> | undefined;
  for (const list of CONTAINER_LISTS) {
    const containers = spec[list];
    if (!Array.isArray(containers)) continue;
    containers.forEach((container, index) => {
      if (!isJsonObject(container) || typeof container.name !== 'string') return;
      if (typeof container.image !== 'string' || container.image.trim() === '') return;
      const jsonPointer = `/${path.join('/')}/${list}/${index}/image`;
      const byName = ((images ??= {})[list] ??= {});
      setOwn(byName, container.name, Object.assign(describeImage(container.image, settings), { jsonPointer }));
    });
  }
  return images;
}
