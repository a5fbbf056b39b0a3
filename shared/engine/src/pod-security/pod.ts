import { isJsonObject, type Json, type JsonObject } from '@reeve/json';

/** A part of a Pod that has a `securityContext`: its spec, or one of its containers. */
export interface Holder {
  fields: JsonObject;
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
}

const CONTAINER_LISTS = ['initContainers', 'containers', 'ephemeralContainers'];
const CONTROLLERS = ['DaemonSet', 'Deployment', 'Job', 'ReplicaSet', 'ReplicationController', 'StatefulSet'];

/** Where each kind keeps its Pod. */
export const TEMPLATE_PATHS = new Map<Json | undefined, readonly string[]>([
  ['Pod', []],
  ['CronJob', ['spec', 'jobTemplate', 'spec', 'template']],
  ...CONTROLLERS.map((kind) => [kind, ['spec', 'template']] as const),
]);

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

function objectAt(value: Json | undefined, path: readonly string[]): JsonObject {
  const found = fieldAt(value, path);
  return isJsonObject(found) ? found : {};
}

export function textAt(value: Json | undefined, path: readonly string[]): string {
  const found = fieldAt(value, path) ?? '';
  return typeof found === 'string' ? found : JSON.stringify(found);
}

export function readPod(template: Json | undefined): Pod {
  const spec = objectAt(template, ['spec']);
  const containers: Holder[] = [];
  for (const list of CONTAINER_LISTS) {
    listAt(spec, [list]).forEach((fields, index) => {
      const container = { list, name: textAt(fields, ['name']), image: textAt(fields, ['image']) };
      containers.push({ fields: objectAt(fields, []), path: `spec.${list}[${index}]`, container });
    });
  }
  return {
    annotations: objectAt(template, ['metadata', 'annotations']),
    spec: { fields: spec, path: 'spec' },
    containers,
  };
}
