import type { CelMutation } from '@reeve/api';
import { toJson } from '@reeve/cel';
import { isJsonObject, type JsonObject } from '@reeve/json';
import { EvaluationError } from '../../evaluation/evaluation-error.ts';
import type { RuleInput } from '../../rule.ts';
import type { Activation } from '../activation.ts';
import type { Scope } from '../scope.ts';
import { applyStrictJsonPatch } from './strict-json-patch.ts';
import { mergeStructured, type AtomicValues } from './structured-merge.ts';
import { topologyOf } from './topology.ts';

/** Gives `object` itself when nothing changes. `resource` says what it is. */
export type Patcher = (activation: Activation, object: JsonObject, resource: RuleInput['resource']) => JsonObject;

function failingAs(prefix: string, patch: () => JsonObject): JsonObject {
  try {
    return patch();
  } catch (error) {
    throw error instanceof EvaluationError ? new EvaluationError(`${prefix}: ${error.message}`) : error;
  }
}

function compileJsonPatch(source: string, scope: Scope): Patcher {
  const evaluate = scope.expression(source, 'list<JSONPatch>');
  return (activation, object) =>
    failingAs('JSON Patch', () => applyStrictJsonPatch(object, toJson(evaluate(activation))));
}

function compileApplyConfiguration(source: string, scope: Scope, atomics: AtomicValues): Patcher {
  const evaluate = scope.expression(source, 'Object');
  return (activation, object, resource) =>
    failingAs('error applying patch', () => {
      const patch = toJson(evaluate(activation));
      if (!isJsonObject(patch)) throw new EvaluationError('the expression must give an Object');
      const { apiVersion, kind, ...fields } = patch;
      const topology = topologyOf(object, resource, activation.unconfined);
      return mergeStructured(object, resource.kind === '' ? patch : fields, topology, atomics);
    });
}

/** One patcher for each of the `mutations` under `scope`. */
export function compileMutations(
  list: readonly CelMutation[] | undefined,
  scope: Scope,
  atomics: AtomicValues,
): Patcher[] {
  return (list ?? []).flatMap((mutation, i) => {
    const field = mutation.patchType === 'JSONPatch' ? 'jsonPatch' : 'applyConfiguration';
    const source = mutation[field]?.expression;
    const own = scope.at('mutations', i, field);
    if (source === undefined) {
      own.refuse(`Required value: the patchType ${mutation.patchType} needs ${field}.expression`);
      return [];
    }
    return field === 'jsonPatch' ? compileJsonPatch(source, own) : compileApplyConfiguration(source, own, atomics);
  });
}
