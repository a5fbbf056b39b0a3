import { memberAt, type Json, type JsonObject } from '@reeve/json';
import type { ClusterView } from '../../evaluation/cluster-view.ts';
import type { FieldPath, RuleInput } from '../../rule.ts';
import { builtInTopology, isBuiltInGroup } from './built-in-topology.ts';
import type { Topology } from './structured-merge.ts';

type Resource = RuleInput['resource'];

const SCHEMALESS: Topology = { list: () => undefined, isAtomicObject: () => false };

function schemaAt(root: Json | undefined, path: FieldPath): Json | undefined {
  return path.reduce((schema, field) => {
    const holder = memberAt(schema, 'items') ?? schema;
    return memberAt(holder, 'properties', field) ?? memberAt(holder, 'additionalProperties');
  }, root);
}

function listIn(schema: Json | undefined): ReturnType<Topology['list']> {
  if (memberAt(schema, 'type') !== 'array') return undefined;
  const type = memberAt(schema, 'x-kubernetes-list-type');
  if (type === 'set') return { keys: [], defaults: {} };
  const named = memberAt(schema, 'x-kubernetes-list-map-keys');
  if (type !== 'map' || !Array.isArray(named)) return 'atomic';
  const keys = named.filter((key) => typeof key === 'string');
  return {
    keys,
    defaults: Object.fromEntries(keys.map((key) => [key, memberAt(schema, 'items', 'properties', key, 'default')])),
  };
}

function customSchema({ group, version, plural }: Resource, cluster: ClusterView): Json | undefined {
  const name = `${plural}.${group}`;
  const definition = cluster.get({ apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition', name });
  const versions = memberAt(definition, 'spec', 'versions');
  const served = Array.isArray(versions) ? versions.find((one) => memberAt(one, 'name') === version) : undefined;
  return memberAt(served, 'schema', 'openAPIV3Schema');
}

/** A custom resource's definition is read only if a patch holds a list, so its other objects always merge. */
export function topologyOf(object: JsonObject, resource: Resource, cluster: ClusterView): Topology {
  if (resource.kind === '') return SCHEMALESS;
  const builtIn = builtInTopology(typeof object.kind === 'string' ? object.kind : resource.kind);
  if (isBuiltInGroup(resource.group)) return builtIn;
  return {
    list: (path) =>
      path[0] === 'metadata' ? builtIn.list(path) : listIn(schemaAt(customSchema(resource, cluster), path)),
    isAtomicObject: (path) => path[0] === 'metadata' && builtIn.isAtomicObject(path),
  };
}
