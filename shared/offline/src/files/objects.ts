import type { KubeObject } from '@reeve/api';
import { isJsonObject, type Json, type JsonObject } from '@reeve/json';
import { InputError } from '../input-error.ts';
import { manifestsAt } from './find.ts';
import { nameOfFile, readDocuments } from './read.ts';

/** Helm charts leave these with no value, and the API server reads that as an empty map. */
const MAP_FIELDS = new Set(['annotations', 'labels', 'matchLabels', 'nodeSelector', 'data', 'stringData']);

function fillEmptyMaps(value: Json | undefined): void {
  if (Array.isArray(value)) return value.forEach(fillEmptyMaps);
  if (!isJsonObject(value)) return;
  for (const key in value) {
    if (value[key] === null && MAP_FIELDS.has(key)) value[key] = {};
    else fillEmptyMaps(value[key]);
  }
}

/** The items of a `List`, or of a typed one such as `PodList`, whose items may leave out their type. */
export function withoutLists(document: Json): Json[] {
  if (!isJsonObject(document) || typeof document.kind !== 'string') return [document];
  const { apiVersion, kind, items } = document;
  if (kind === 'List') return Array.isArray(items) ? items.flatMap(withoutLists) : items ? [items] : [];
  if (!kind.endsWith('List') || !Array.isArray(items)) return [document];
  return items.map((item) => (isJsonObject(item) ? { apiVersion, kind: kind.slice(0, -4), ...item } : item));
}

function problemOf({ apiVersion, kind, metadata = null }: JsonObject): string | undefined {
  if (typeof apiVersion !== 'string' || apiVersion === '') return 'apiVersion is not set';
  if (typeof kind !== 'string' || kind === '') return 'kind is not set';
  if (metadata === null) return undefined;
  if (!isJsonObject(metadata)) return 'metadata must be an object';
  const notText = ['name', 'namespace'].find((field) => typeof (metadata[field] ?? '') !== 'string');
  if (notText) return `metadata.${notText} must be text: put it in quotes`;
  const notMap = ['labels', 'annotations'].find((field) => !isJsonObject(metadata[field] ?? {}));
  return notMap && `metadata.${notMap} must be an object`;
}

/** `origin` says where the value came from, for the error. */
export function asObject(value: Json, origin: string): KubeObject {
  if (!isJsonObject(value)) throw new InputError(`${origin}: not a Kubernetes object`);
  const problem = problemOf(value);
  if (problem) throw new InputError(`${origin}: ${problem}`);
  return (value.metadata ? value : { ...value, metadata: {} }) as KubeObject;
}

export function asResource(value: Json, origin: string): KubeObject {
  fillEmptyMaps(value);
  return asObject(value, origin);
}

export function resourcesIn(documents: readonly Json[], origin: string): KubeObject[] {
  return documents.flatMap((document, i) =>
    withoutLists(document).map((value) => asResource(value, `${origin}: document ${i + 1}`)),
  );
}

/** The Kubernetes objects of files, folders and standard input, in order. */
export function readResources(places: readonly string[]): KubeObject[] {
  return places
    .flatMap((place) => manifestsAt(place, { recursive: false }))
    .flatMap((file) => resourcesIn(readDocuments(file), nameOfFile(file)));
}
