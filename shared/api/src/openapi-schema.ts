import { ownValue, type Json } from '@reeve/json';

/** As much of an OpenAPI schema as Reeve reads. */
export interface Schema {
  $ref?: string;
  allOf?: Schema[];
  type?: string;
  default?: Json;
  nullable?: boolean;
  items?: Schema;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  'x-kubernetes-preserve-unknown-fields'?: boolean;
  'x-kubernetes-group-version-kind'?: { group: string; version: string; kind: string }[];
}

export interface KindSchema {
  root: Schema;
  /** What a `$ref` names. */
  named: Record<string, Schema>;
  /** A built-in kind is decoded into a Go type, which has no place for an empty list or a null. */
  isBuiltIn: boolean;
}

/** Follows a reference, which the API server wraps in `allOf` to put a description beside it. `name` is empty without one. */
export function resolveSchema(schema: Schema, { named }: KindSchema): { schema: Schema; name: string } {
  const name = (schema.$ref ?? schema.allOf?.[0]?.$ref)?.split('/').at(-1) ?? '';
  return { schema: ownValue(named, name) ?? schema, name };
}
