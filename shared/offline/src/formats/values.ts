import type { KubeObject } from '@reeve/api';
import { overlay, type Json, type JsonObject } from '@reeve/json';
import * as z from 'zod';
import { asObject } from '../files/objects.ts';
import { readDocument } from '../files/read.ts';
import { anyObject, anyValue, fields, header, parseFormat, text, warnIfHeaderless, type Warn } from './format.ts';

const OPERATIONS: (Json | undefined)[] = [undefined, '', 'CREATE', 'UPDATE', 'DELETE', 'CONNECT'];

const apiResource = z.object({
  name: text.default(''),
  kind: text,
  group: text.default(''),
  version: text.default(''),
});

const ruleValues = fields({
  name: text,
  values: anyObject.default({}),
  foreachValues: z.record(z.string(), z.array(anyValue)).default({}),
});

const shape = {
  globalValues: anyObject
    .refine(
      (values) => OPERATIONS.includes(values['request.operation']),
      'request.operation must be one of CREATE, UPDATE, DELETE, CONNECT',
    )
    .default({}),
  policies: z
    .array(
      fields({
        name: text,
        resources: z.array(fields({ name: text, values: anyObject.default({}) })).default([]),
        rules: z.array(ruleValues).default([]),
      }),
    )
    .default([]),
  namespaceSelector: z.array(fields({ name: text, labels: z.record(z.string(), text).default({}) })).default([]),
  namespaces: z.array(anyObject).default([]),
  subresources: z.array(fields({ subresource: apiResource, parentResource: apiResource })).default([]),
};

export const valuesSchema = fields(shape);
const valuesFileSchema = fields({ ...header, ...shape });

/** What a values file says of variables, namespaces and subresources. */
export type Values = z.output<typeof valuesSchema>;

export const NO_VALUES: Values = {
  globalValues: {},
  policies: [],
  namespaceSelector: [],
  namespaces: [],
  subresources: [],
};

export function readValues(file: string, warn: Warn): Values {
  const values = parseFormat(valuesFileSchema, readDocument(file) ?? {}, file);
  warnIfHeaderless(values, 'Values', (message) => warn(`${file}: ${message}`));
  return values;
}

/** `a.b: 1` becomes `{ a: { b: 1 } }`. A part in double quotes may hold dots. */
function nest(values: JsonObject): JsonObject {
  return Object.entries(values).reduce<JsonObject>((nested, [key, value]) => {
    const parts = [...key.matchAll(/"([^"]*)"|[^.]+/g)].map(([plain, quoted]) => quoted ?? plain);
    const [first = '', ...rest] = parts;
    return overlay(nested, { [first]: rest.reduceRight((inner, part) => ({ [part]: inner }), value) });
  }, {});
}

/** The global variables, and over them those for this policy and resource. */
export function variablesForResource(values: Values, policy: string, resource: string): JsonObject {
  const own = values.policies
    .filter(({ name }) => name === policy)
    .flatMap(({ resources }) => resources.filter(({ name }) => name === resource));
  return nest(own.reduce((all, each) => ({ ...all, ...each.values }), values.globalValues));
}

/** Of `foreachValues`, Kyverno gives every element the first. */
export function variablesForRule(values: Values, policy: string, rule: string): JsonObject {
  const own = values.policies.findLast(({ name }) => name === policy)?.rules.find(({ name }) => name === rule);
  if (!own) return {};
  const firsts = Object.entries(own.foreachValues).map(([key, [first]]) => [key, first] as const);
  return nest({ ...own.values, ...Object.fromEntries(firsts) });
}

/** Of two with one name the later counts, so `namespaces` wins over `namespaceSelector`. */
export function namespacesOf({ namespaces, namespaceSelector }: Values): KubeObject[] {
  const described = [...namespaceSelector.map((metadata) => ({ metadata })), ...namespaces];
  return described.map((each) => asObject({ ...each, apiVersion: 'v1', kind: 'Namespace' }, 'namespaces'));
}
