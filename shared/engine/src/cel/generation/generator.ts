import { objectKey, type KubeObject, type ObjectMeta } from '@reeve/api';
import { CelError, hostFn, toJson, type Overload, type Value } from '@reeve/cel';
import { isJsonObject, type Json, type JsonObject } from '@reeve/json';
import { copyTo } from '../../classic/copy.ts';
import type { ClusterView } from '../../evaluation/cluster-view.ts';
import { EvaluationError } from '../../evaluation/evaluation-error.ts';
import type { DesiredObject, Generated } from '../../rule.ts';
import type { Activation } from '../activation.ts';

const collected = new WeakMap<Activation, Generated>();

/** What one evaluation has asked for so far. */
export function generatedBy(activation: Activation): Generated {
  const generated = collected.get(activation) ?? { desired: [], missingSources: [] };
  collected.set(activation, generated);
  return generated;
}

function requireText(value: Json | undefined, field: string): string {
  if (typeof value === 'string' && value !== '') return value;
  throw new EvaluationError(`failed to generate resources: an object has no ${field}`);
}

/** A list of objects, such as `resource.List` gives, stands for its items. */
function itemsOf(value: Json): JsonObject[] {
  if (!isJsonObject(value)) throw new EvaluationError('failed to generate resources: an entry is not an object');
  return Array.isArray(value.items) ? value.items.flatMap(itemsOf) : [value];
}

function desiredFrom(item: JsonObject, wanted: string, cluster: ClusterView): DesiredObject {
  const metadata: ObjectMeta = isJsonObject(item.metadata) ? item.metadata : {};
  const kind = { apiVersion: requireText(item.apiVersion, 'apiVersion'), kind: requireText(item.kind, 'kind') };
  const name = requireText(metadata.name, 'metadata.name');
  const isNamespaced = cluster.isNamespaced(kind);
  if (cluster.home !== undefined && !isNamespaced) {
    const refused = `cannot generate cluster-scoped resource ${kind.apiVersion}/${kind.kind}`;
    throw new EvaluationError(
      `cross-scope generation denied: a policy scoped to namespace "${cluster.home}" ${refused}`,
    );
  }
  const namespace = (isNamespaced && wanted) || undefined;
  const ref = { ...kind, namespace, name };
  cluster.checkReach(ref);
  const given: KubeObject = { ...item, ...kind, metadata };
  // Only what was read from the cluster has a version.
  if (metadata.resourceVersion) return { object: copyTo(given, ref), source: given };

  const { namespace: origin, uid: _uid, creationTimestamp: _created, managedFields: _managed, ...own } = metadata;
  // An owner cannot be in another namespace.
  if (origin && origin !== namespace) delete own.ownerReferences;
  return { object: { ...given, metadata: { ...own, ...(namespace && { namespace }) } } };
}

/** Asks for an object, or the items of a list, in `namespace`. A cluster-scoped kind ignores that. */
export function generate(activation: Activation, namespace: string, value: Json): void {
  const { cluster } = activation;
  const { desired, missingSources } = generatedBy(activation);
  if (value !== null || cluster.absent.length === 0) {
    for (const item of itemsOf(value)) desired.push(desiredFrom(item, namespace, cluster));
    return;
  }
  // `resource.Get` gives null for what does not exist, so each null is taken for the latest such read not yet named.
  const named = new Set(missingSources.map(objectKey));
  const missing = cluster.absent.findLast((ref) => !named.has(objectKey(ref)));
  if (missing) missingSources.push(missing);
}

function apply(activation: Activation, namespace: string, objects: readonly Value[]): true {
  try {
    for (const object of objects) generate(activation, namespace, toJson(object));
    return true;
  } catch (error) {
    throw error instanceof EvaluationError ? new CelError(error.message) : error;
  }
}

/** A namespaced policy names no namespace: its outputs go to its own. */
export function generatorFunctions(namespaced: boolean): Overload<Activation>[] {
  return ['generator.Apply', 'generator.apply'].map((name) =>
    namespaced
      ? hostFn<Activation>(`${name}(list<dyn>): bool`, (host, objects: readonly Value[]) =>
          apply(host, host.cluster.home ?? '', objects),
        )
      : hostFn<Activation>(`${name}(string, list<dyn>): bool`, apply),
  );
}
