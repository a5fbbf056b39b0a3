import { refOf, splitApiVersion, type KubeObject, type MatchResources, type ResourceRule } from '@reeve/api';
import { isList, isMap, toJson } from '@reeve/cel';
import { isJsonObject, type Json } from '@reeve/json';
import type { ClusterView } from '../../evaluation/cluster-view.ts';
import { EvaluationError } from '../../evaluation/evaluation-error.ts';
import type { KindSelector, ServedKind } from '../../lookups.ts';
import { selectsKind } from '../../match/kind-selector.ts';
import type { Matcher, RuleInput } from '../../rule.ts';
import type { Expression } from '../activation.ts';
import { compileMatchResources } from '../match-resources.ts';
import type { Scope } from '../scope.ts';

/** An object that exists, as the input of a rule. */
export type Target = RuleInput & { object: KubeObject };

export interface TargetRules {
  /** Of the objects themselves, whichever subresource or operation a rule names. */
  matcher: Matcher;
  /** Those that may match. */
  candidates: Expression<Target[]>;
  /** Through which an object is written, if the first rule for it names one. */
  subresourceOf(resource: RuleInput['resource']): string | undefined;
}

function targetOf(object: KubeObject, { apiVersion, kind, plural }: ServedKind): Target {
  const { namespace = '', name = '' } = object.metadata;
  return { resource: { ...splitApiVersion(apiVersion), kind, plural, subresource: '' }, namespace, name, object };
}

function withoutSubresources(rules: readonly ResourceRule[] | undefined): ResourceRule[] | undefined {
  return rules?.map((rule) => ({ ...rule, resources: rule.resources?.map((name) => name.replace(/\/.*/, '')) }));
}

/** Every served version of a kind holds the same objects, so only the first is listed. */
function listAll(cluster: ClusterView, selectors: readonly KindSelector[], constraints: MatchResources): Target[] {
  const served = selectors.flatMap((selector) => cluster.served(selector));
  const byKind = new Map(
    served.toReversed().map((kind) => [`${splitApiVersion(kind.apiVersion).group}/${kind.kind}`, kind]),
  );
  const { home: namespace } = cluster;
  return [...byKind.values()].reverse().flatMap(({ plural, ...kind }) => {
    if (namespace !== undefined && !cluster.isNamespaced(kind)) return [];
    const objects = cluster.list({ ...kind, namespace, selector: constraints.objectSelector });
    return objects.map((object) => targetOf(object, { ...kind, plural }));
  });
}

export function compileTargetRules(constraints: MatchResources, home: string | undefined): TargetRules {
  const parents = {
    ...constraints,
    resourceRules: withoutSubresources(constraints.resourceRules),
    excludeResourceRules: withoutSubresources(constraints.excludeResourceRules),
  };
  const matcher = compileMatchResources(parents, { home, anyOperation: true });
  const routes = compileMatchResources(constraints).kinds;
  return {
    matcher: { ...matcher, operations: ['CREATE', 'UPDATE'] },
    candidates: ({ cluster }) => listAll(cluster, matcher.kinds, constraints),
    subresourceOf(resource) {
      const route = routes.find((selector) => selectsKind({ ...selector, subresource: '' }, resource));
      return route?.subresource === '*' ? undefined : route?.subresource || undefined;
    },
  };
}

function isKubeObject(value: Json): value is KubeObject {
  if (!isJsonObject(value) || !isJsonObject(value.metadata)) return false;
  const { apiVersion, kind, metadata } = value;
  return [apiVersion, kind, metadata.name, metadata.namespace ?? ''].every((field) => typeof field === 'string');
}

function resolve(item: Json, cluster: ClusterView): Target[] {
  if (!isKubeObject(item)) throw new EvaluationError('a target must have an apiVersion, a kind and a name');
  const { apiVersion, kind } = item;
  const served = cluster.servedAs(apiVersion, 'kind', kind);
  if (!served) throw new EvaluationError(`no matches for kind "${kind}" in version "${apiVersion}"`);
  cluster.checkReach(refOf(item));
  // An object that the expression made up only names the target: writing it would erase the other fields.
  const stored = item.metadata.resourceVersion ? item : cluster.get(refOf(item));
  return stored ? [targetOf(stored, served)] : [];
}

/** The expression gives one object, a list as `resource.List` does, or null for none. */
export function compileTargetExpression(source: string, scope: Scope): Expression<Target[]> {
  const evaluate = scope.expression(source, 'map<string, dyn>');
  return (activation) => {
    const found = evaluate(activation);
    if (found === null) return [];
    const items = isMap(found) && found.items !== undefined && isList(found.items) ? found.items : [found];
    // One at a time, since a long list as a whole would pass the cost limit.
    return items.flatMap((item) => resolve(toJson(item), activation.cluster));
  };
}
