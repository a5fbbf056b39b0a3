import { celPolicyOf, compiled } from '../../../test/cel-fixtures.ts';
import { cluster, inputOf, POD } from '../../../test/fixtures.ts';
import { mutateObject } from '../../index.ts';

export const apply = (expression) => ({ patchType: 'ApplyConfiguration', applyConfiguration: { expression } });
export const jsonPatch = (expression) => ({ patchType: 'JSONPatch', jsonPatch: { expression } });
export const label = (key, value) => apply(`Object{metadata: Object.metadata{labels: {'${key}': ${value}}}}`);

export const mutatingPolicy = (spec, namespace?) => celPolicyOf('MutatingPolicy', spec, namespace);

/** What the policies' mutate rules make of an object. */
export function mutate(
  policies,
  { object = POD, request = undefined, lookups = cluster(), exceptions = [], bindings = [] } = {},
) {
  const candidates = [policies]
    .flat()
    .map((raw) => compiled(raw, { bindings }))
    .map((policy) => ({ policy, rules: policy.rules }));
  return mutateObject(candidates, inputOf(object, request), { lookups, exceptions });
}
