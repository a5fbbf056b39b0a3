import { isJsonObject, overlay, ownValue, type Json, type JsonObject } from '@reeve/json';
import type { Presets, RuleInput } from '../rule.ts';

const NAME = /"((?:[^"]|"")*)"|[^.]+/g;
const AUTOGEN_PREFIX = /^autogen-(cronjob-)?/;

/** Turns keys such as `settings.data."a.b"` into nested objects. A dot within quotes belongs to the name. */
export function nestVariables(values: JsonObject): JsonObject {
  return Object.entries(values).reduce<JsonObject>((nested, [key, value = null]) => {
    const names = Array.from(key.matchAll(NAME), ([name, quoted]) => quoted?.replaceAll('""', '"') ?? name);
    const branch = names.reduceRight<Json>((inner, name) => ({ [name]: inner }), value);
    return isJsonObject(branch) ? overlay(nested, branch) : nested;
  }, {});
}

/** Objects merge, and otherwise `top` wins where it is there. */
export function layered(base: Json | undefined, top: Json | undefined): Json | undefined {
  if (top === undefined) return base;
  return isJsonObject(base) && isJsonObject(top) ? overlay(base, top) : top;
}

/** Values below `request.object` and `request.oldObject` change the objects themselves, for match and patterns too. */
export function withPresets(input: RuleInput, presets: Presets): RuleInput {
  const { request: given } = presets.variables;
  if (!isJsonObject(given)) return { ...input, presets };
  const { object, oldObject, ...fields } = given;
  const { request } = input;
  // The input's own operation is not pinned, since a rule may be run again as the creation of the old object.
  if (fields.operation === request?.operation) delete fields.operation;
  const own = request?.operation === 'DELETE' ? layered(object, oldObject) : object;
  return {
    ...input,
    object: isJsonObject(own) ? overlay(input.object, own) : input.object,
    request: request && { ...request, oldObject: layered(request.oldObject, oldObject) },
    presets: { ...presets, variables: { ...presets.variables, request: fields } },
  };
}

/** The variables that are preset for one rule. */
export function presetsFor({ variables, byRule = {} }: Presets, rule: string): JsonObject {
  const own = ownValue(byRule, rule) ?? ownValue(byRule, rule.replace(AUTOGEN_PREFIX, ''));
  return own ? overlay(variables, own) : variables;
}
