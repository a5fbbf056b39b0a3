import { nearestName, resolveSchema, type KindSchema, type KubeObject, type Schema } from '@reeve/api';
import { isJsonObject, ownValue, setOwn, type Json, type JsonObject } from '@reeve/json';
import { formatQuantity, parseQuantity } from '@reeve/units';
import { pointerOf } from '../fields.ts';
import type { Finding } from '../finding.ts';

type Place = (string | number)[];

const FITS: Record<string, (value: Json) => boolean> = {
  string: (value) => typeof value === 'string',
  boolean: (value) => typeof value === 'boolean',
  number: (value) => typeof value === 'number',
  integer: Number.isInteger,
  array: Array.isArray,
  object: isJsonObject,
};

/** Fields whose Go type cannot tell `false` or 0 from absent. OpenAPI does not say which those are. */
const ZERO_IS_ABSENT = new Set(
  'hostNetwork hostPID hostIPC hostPort nodePort readOnly stdin stdinOnce tty paused minReadySeconds initialDelaySeconds'.split(
    ' ',
  ),
);
/** And these can tell the empty text from absent. */
const EMPTY_IS_KEPT = new Set(['storageClassName', 'apiGroup', 'runtimeClassName']);

function isAbsent(name: string, value: Json, { additionalProperties }: Schema): boolean {
  if (Array.isArray(value)) return value.length === 0;
  if (isJsonObject(value)) return Boolean(additionalProperties) && Object.keys(value).length === 0;
  return value === '' ? !EMPTY_IS_KEPT.has(name) : !value && ZERO_IS_ABSENT.has(name);
}

class Decoder {
  readonly findings: Finding[] = [];
  readonly #kind: KindSchema;

  constructor(kind: KindSchema) {
    this.#kind = kind;
  }

  decode(value: Json, given: Schema, place: Place): Json {
    const { schema, name } = resolveSchema(given, this.#kind);
    if (name.endsWith('.resource.Quantity')) return this.#quantity(value, place);
    if (schema.type && ownValue(FITS, schema.type)?.(value) === false) {
      const hint = schema.type === 'string' && typeof value !== 'object' ? ': put it in quotes' : '';
      this.#note('deny', place, `The API server wants a value of type ${schema.type} here${hint}.`);
      return value;
    }
    const { items } = schema;
    if (Array.isArray(value))
      return items ? value.map((item, i) => (item === null ? item : this.decode(item, items, [...place, i]))) : value;
    return isJsonObject(value) ? this.#members(value, schema, place) : value;
  }

  #members(object: JsonObject, schema: Schema, place: Place): JsonObject {
    const { properties, additionalProperties: others } = schema;
    const { isBuiltIn } = this.#kind;
    const keepsUnknown = !properties || others === true || schema['x-kubernetes-preserve-unknown-fields'];
    const decoded: JsonObject = {};
    for (const [name, value] of Object.entries(object)) {
      const field = properties && ownValue(properties, name);
      const member = field ?? (typeof others === 'object' ? others : undefined);
      if (value === undefined) continue;
      if (!member) {
        if (keepsUnknown) setOwn(decoded, name, value);
        else this.#noteUnknown(name, Object.keys(properties), place);
      } else if (value === null) {
        if (member.nullable) setOwn(decoded, name, null);
        else if (!field && isBuiltIn && member.type === 'string') setOwn(decoded, name, '');
      } else {
        const read = this.decode(value, member, [...place, name]);
        if (!(field && isBuiltIn && isAbsent(name, read, field))) setOwn(decoded, name, read);
      }
    }
    for (const [name, field] of Object.entries(properties ?? {})) {
      // A built-in kind's schema also gives Go's zero values as defaults.
      if (field.default === undefined || Object.hasOwn(decoded, name) || (isBuiltIn && !field.default)) continue;
      setOwn(decoded, name, this.decode(field.default, field, [...place, name]));
    }
    return decoded;
  }

  #quantity(value: Json, place: Place): Json {
    const quantity = typeof value === 'string' || typeof value === 'number' ? parseQuantity(String(value)) : undefined;
    if (!quantity) this.#note('deny', place, 'The API server wants a quantity here, such as 500m or 128Mi.');
    return quantity ? formatQuantity(quantity) : value;
  }

  #noteUnknown(name: string, known: string[], place: Place): void {
    const nearest = nearestName(name, known);
    const summary = 'There is no such field: kubectl refuses it, and for other clients the API server drops it.';
    this.#note('warn', [...place, name], nearest ? `${summary} Did you mean ${nearest}?` : summary);
  }

  #note(outcome: Finding['outcome'], place: Place, summary: string): void {
    this.findings.push({ outcome, summary, path: pointerOf(place) });
  }
}

/** Reads an object as the API server does: unknown fields go, quantities get one spelling, and the schema's defaults come. */
export function decodeObject(object: KubeObject, kind: KindSchema): { object: KubeObject; findings: Finding[] } {
  const decoder = new Decoder(kind);
  const decoded = decoder.decode(object, kind.root, []) as JsonObject;
  const { apiVersion, kind: name } = object;
  return { object: { metadata: {}, ...decoded, apiVersion, kind: name }, findings: decoder.findings };
}
