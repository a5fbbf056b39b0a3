import { isJsonObject, type Json, type JsonObject } from '@reeve/json';
import * as z from 'zod';

function bound(value: Json | undefined): Json | undefined {
  return typeof value === 'number' && Math.abs(value) < Number.MAX_SAFE_INTEGER ? value : undefined;
}

function toStructural(schema: Json | undefined): JsonObject {
  if (!isJsonObject(schema)) throw new Error(`expected a JSON Schema, found ${JSON.stringify(schema)}`);
  const { type, description, format, maxLength, required, properties, additionalProperties, items } = schema;
  const open = isJsonObject(additionalProperties);
  const isMap = open && additionalProperties.type !== undefined;
  const fields = Object.entries(isJsonObject(properties) ? properties : {});
  return {
    type,
    description,
    format,
    maxLength,
    required,
    enum: schema.enum,
    default: schema.default,
    minimum: bound(schema.minimum),
    maximum: bound(schema.maximum),
    items: items && toStructural(items),
    properties: fields.length > 0 ? Object.fromEntries(fields.map(([k, v]) => [k, toStructural(v)])) : undefined,
    additionalProperties: isMap ? toStructural(additionalProperties) : undefined,
    'x-kubernetes-preserve-unknown-fields': type === undefined || (open && !isMap) || undefined,
  };
}

/** The subset of OpenAPI that a CRD may use. What has no single type is kept whole, unchecked. */
export function structuralSchema(schema: z.ZodType): JsonObject {
  const jsonSchema = z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any', cycles: 'throw' });
  return JSON.parse(JSON.stringify(toStructural(jsonSchema as JsonObject))) as JsonObject;
}
