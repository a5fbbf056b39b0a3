import type { KubeObject } from '@reeve/api';
import { nestVariables, type Presets } from '@reeve/engine';
import type { Json } from '@reeve/json';
import * as z from 'zod';
import { asObject } from '../files/objects.ts';
import { readDocument } from '../files/read.ts';
import { InputError } from '../input-error.ts';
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

/** Each `name=value` becomes a global variable that holds text. */
export function valuesFromSettings(settings: readonly string[]): Values {
  const pairs = settings.map((setting) => {
    const [, name, value] = /^\s*([^=\s][^=]*?)\s*=\s*(.*?)\s*$/s.exec(setting) ?? [];
    if (name === undefined) throw new InputError(`--set: "${setting}" is not name=value`);
    return [name, value] as const;
  });
  return parseFormat(valuesSchema, { globalValues: Object.fromEntries(pairs) }, '--set');
}

/** For the resource: the global variables, and over them its own. Of `foreachValues`, Kyverno uses only the first. */
export function presetsOf(values: Values, policy: string, resource: string): Pick<Presets, 'variables' | 'byRule'> {
  const entries = values.policies.filter(({ name }) => name === policy);
  const own = entries.flatMap(({ resources }) => resources.filter(({ name }) => name === resource));
  const byRule = entries
    .flatMap(({ rules }) => rules)
    .map(({ name, values, foreachValues }) => {
      const firsts = Object.entries(foreachValues).map(([key, [first]]) => [key, first] as const);
      return [name, nestVariables({ ...values, ...Object.fromEntries(firsts) })] as const;
    });
  return {
    variables: nestVariables(own.reduce((all, each) => ({ ...all, ...each.values }), values.globalValues)),
    byRule: Object.fromEntries(byRule),
  };
}

/** Of two with one name the later counts, so `namespaces` wins over `namespaceSelector`. */
export function namespacesOf({ namespaces, namespaceSelector }: Values): KubeObject[] {
  const described = [...namespaceSelector.map((metadata) => ({ metadata })), ...namespaces];
  return described.map((each) => asObject({ ...each, apiVersion: 'v1', kind: 'Namespace' }, 'namespaces'));
}
