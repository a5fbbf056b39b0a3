import { customResourceDefinitions, splitApiVersion, type KubeObject } from '@reeve/api';
import { isJsonObject, ownValue, type Json, type JsonObject } from '@reeve/json';

const member = (value: Json | undefined, ...keys: string[]): Json | undefined =>
  keys.reduce((inner, key) => (isJsonObject(inner) ? ownValue(inner, key) : undefined), value);

function defaulted(value: Json | undefined, schema: Json | undefined): Json | undefined {
  if (Array.isArray(value)) return value.map((item) => defaulted(item, member(schema, 'items')) ?? null);
  const properties = member(schema, 'properties');
  if (!isJsonObject(value) || !isJsonObject(properties)) return value;
  const filled: JsonObject = { ...value };
  for (const [key, property] of Object.entries(properties))
    filled[key] = defaulted(ownValue(value, key) ?? member(property, 'default'), property);
  return filled;
}

/** A policy's spec with the defaults of Reeve's CRD, as the API server has it when it decides whether that changed. */
export function defaultedSpec({ apiVersion, kind, spec }: KubeObject): Json | undefined {
  const { group, version } = splitApiVersion(apiVersion);
  const definition = customResourceDefinitions().find(
    (each) => member(each.spec, 'group') === group && member(each.spec, 'names', 'kind') === kind,
  );
  const versions = member(definition?.spec, 'versions');
  const served = Array.isArray(versions) ? versions.find((each) => member(each, 'name') === version) : undefined;
  return defaulted(spec, member(served, 'schema', 'openAPIV3Schema', 'properties', 'spec'));
}
