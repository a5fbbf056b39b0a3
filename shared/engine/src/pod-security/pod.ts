import { isJsonObject, type Json, type JsonObject } from '@reeve/json';
import { CONTAINER_LISTS, POD_SPECS } from '../variables/images.ts';

/** A part of a Pod that has a `securityContext`: its spec, or one of its containers. */
export interface Holder {
  fields: JsonObject;
  securityContext: Json | undefined;
  /** Such as `spec.containers[0]`. */
  path: string;
  /** Absent for the spec. */
  container?: { list: string; name: string; image: string };
}

/** A Pod or a Pod template, with paths as in a Pod. */
export interface Pod {
  annotations: JsonObject;
  spec: Holder;
  containers: readonly Holder[];
  /** The spec, then the containers. */
  holders: readonly Holder[];
}

/** Where each kind keeps its Pod. */
export const TEMPLATE_PATHS = new Map<Json | undefined, readonly string[]>(
  Array.from(POD_SPECS, ([kind, path]) => [kind, path.slice(0, -1)]),
);

/** `undefined` for a field that is absent or null. The names are the API's own, so none is inherited. */
export function fieldAt(value: Json | undefined, path: readonly string[]): Exclude<Json, null> | undefined {
  let found = value;
  for (const name of path) {
    if (!isJsonObject(found)) return undefined;
    found = found[name];
  }
  return found ?? undefined;
}

export function listAt(value: Json | undefined, path: readonly string[]): Json[] {
  const found = fieldAt(value, path);
  return Array.isArray(found) ? found : [];
}

export function textAt(value: Json | undefined, path: readonly string[]): string {
  const found = fieldAt(value, path) ?? '';
  return typeof found === 'string' ? found : JSON.stringify(found);
}

function holderOf(value: Json | undefined, path: string, list?: string): Holder {
  const fields = isJsonObject(value) ? value : {};
  const container = list ? { list, name: textAt(fields.name, []), image: textAt(fields.image, []) } : undefined;
  return { fields, securityContext: fields.securityContext, path, container };
}

export function readPod(template: Json | undefined): Pod {
  const spec = holderOf(fieldAt(template, ['spec']), 'spec');
  const containers: Holder[] = [];
  for (const list of CONTAINER_LISTS) {
    listAt(spec.fields[list], []).forEach((item, i) => containers.push(holderOf(item, `spec.${list}[${i}]`, list)));
  }
  const annotations = fieldAt(template, ['metadata', 'annotations']);
  return {
    annotations: isJsonObject(annotations) ? annotations : {},
    spec,
    containers,
    holders: [spec, ...containers],
  };
}
