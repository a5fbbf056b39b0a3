import {
  celPolicyStatusSchema,
  joinApiVersion,
  matchResourcesSchema,
  type AutogenTarget,
  type MatchResources,
} from '@reeve/api';
import { imageChecksOf, withEphemeralContainers, type CompiledPolicy } from '@reeve/engine';
import type { JsonObject } from '@reeve/json';
import { isGenerateRule, tracksOutputs } from '@reeve/policies';
import type { Placement } from '@reeve/webhooks';
import * as z from 'zod';
import { onlyForCreation, onlyNamespace, type Demand, type MatchCondition } from './demand.ts';
import type { WebhookRule } from './webhook-rules.ts';

const conditionsSchema = z.array(z.object({ name: z.string(), expression: z.string() })).default([]);

const POD = { version: 'v1', resource: 'pods', kind: 'Pod' };
const EVERY_OPERATION = ['CREATE', 'UPDATE', 'DELETE', 'CONNECT'];

/** Of a policy that compiles. */
export function constraintsOf(spec: JsonObject): MatchResources {
  return matchResourcesSchema.parse(spec.matchConstraints ?? {});
}

function rulesOf({ resourceRules = [] }: MatchResources): WebhookRule[] {
  return resourceRules.map(({ apiGroups = [], apiVersions = [], resources = [], operations = [], scope = '*' }) => ({
    apiGroups,
    apiVersions,
    resources,
    operations,
    scope,
  }));
}

/**
 * A namespace selector lets every cluster-scoped object through, except a Namespace. The API server refuses a request on
 * which a condition fails, so a tenant's conditions must not meet those objects.
 */
function withinNamespaces(rule: WebhookRule): WebhookRule[] {
  const names = (list: string[], name: string): boolean => list.some((each) => [name, '*', '*/*'].includes(each));
  const seesNamespaces =
    rule.scope !== 'Namespaced' && names(rule.apiGroups, '') && names(rule.resources, 'namespaces');
  return [
    ...(rule.scope === 'Cluster' ? [] : [{ ...rule, scope: 'Namespaced' }]),
    ...(seesNamespaces ? [{ ...rule, apiGroups: [''], resources: ['namespaces'] }] : []),
  ];
}

/** One webhook serves Pods and their controllers, so each variant's conditions hold for the kinds of the others. */
function confinedTo(targets: readonly AutogenTarget[], prefix: string, spec: JsonObject): MatchCondition[] {
  const kinds = targets
    .map(
      ({ group = '', version, kind }) =>
        `(object.apiVersion == '${joinApiVersion(group, version)}' && object.kind =='${kind}')`,
    )
    .sort();
  return conditionsSchema.parse(spec.matchConditions).map(({ name, expression }) => ({
    name: `${prefix}-${name}`,
    expression: `!(${kinds.join(' || ')}) || (${expression})`,
  }));
}

export function celDemand(
  policy: CompiledPolicy,
  spec: JsonObject,
): Omit<Demand, keyof Placement | 'policy' | 'family'> {
  const configs = celPolicyStatusSchema.shape.autogen.parse(policy.autogen)?.configs ?? {};
  const variants = Object.entries(configs).sort(([a], [b]) => (a < b ? -1 : 1));
  const matched = [spec, ...variants.map(([, variant]) => variant.spec)].map(constraintsOf);
  let rules = (policy.rules.some(imageChecksOf) ? matched.map(withEphemeralContainers) : matched).flatMap(rulesOf);
  let conditions = conditionsSchema.parse(spec.matchConditions);
  if (variants.length > 0) {
    // A DELETE has no `object` by which to tell the variants apart.
    const seesDeletion = rules.some(({ operations }) => operations.includes('DELETE') || operations.includes('*'));
    const ofVariants = variants.flatMap(([name, each]) => confinedTo(each.targets, `autogen-${name}`, each.spec));
    conditions = seesDeletion ? [] : [...confinedTo([POD], 'autogen', spec), ...ofVariants];
  }
  if (policy.rules.some(isGenerateRule)) {
    rules = rules.map((rule) => ({ ...rule, operations: EVERY_OPERATION }));
    if (policy.rules.some(tracksOutputs)) conditions = conditions.map(onlyForCreation);
  }
  const { objectSelector, matchPolicy, ...constraints } = constraintsOf(spec);
  const { namespace } = policy.ref;
  return {
    interests: [],
    rules: namespace && conditions.length > 0 ? rules.flatMap(withinNamespaces) : rules,
    conditions,
    namespaceSelector: namespace ? onlyNamespace(namespace) : constraints.namespaceSelector,
    objectSelector,
    matchPolicy,
  };
}
