import type { KubeObject } from '@reeve/api';
import {
  selectsKind,
  type CompiledPolicy,
  type KindSelector,
  type Lookups,
  type RequestFields,
  type RuleInput,
} from '@reeve/engine';
import { onePerKind, type ApiResource, type Discovery } from '@reeve/kube';

/** Each served kind that the selector names, in its preferred version among those that it allows. */
export async function servedKinds(discovery: Discovery, selector: KindSelector): Promise<ApiResource[]> {
  const selects = (resource: ApiResource): boolean =>
    ['', ...resource.subresources].some((subresource) => selectsKind(selector, { ...resource, subresource }));
  return onePerKind(await discovery.select(selects));
}

/**
 * What a policy matches and the cluster serves in none of the groups and versions that it names: kinds, or resources for
 * a CEL policy. A slip such as `Pods`, or `deployments` in the core group, leaves a policy Ready that never applies.
 */
export async function unservedMatches(policy: CompiledPolicy, discovery: Discovery): Promise<string[]> {
  const answers = await Promise.all(
    policy.rules
      .flatMap(({ matcher }) => matcher.kinds)
      .map(async (selector) => ({
        name: [selector.plural ?? selector.kind, selector.subresource].filter(Boolean).join('/'),
        isServed: (await servedKinds(discovery, selector)).length > 0,
      })),
  );
  const unserved = new Set(answers.map(({ name }) => name));
  for (const { name, isServed } of answers) if (isServed) unserved.delete(name);
  return [...unserved];
}

/** The engine's questions about kinds, answered from discovery. */
export function kindLookups(discovery: Discovery): Pick<Lookups, 'isNamespaced' | 'resolveKinds'> {
  return {
    isNamespaced: async (kind) => (await discovery.resolve(kind)).namespaced,
    async resolveKinds(selector) {
      const served = await servedKinds(discovery, selector);
      if (served.length === 0) discovery.requireAnswering(selector.group);
      return served.map(({ apiVersion, kind, plural }) => ({ apiVersion, kind, plural }));
    },
  };
}

/** A stored object as a rule's input. */
export function inputOf(object: KubeObject, served: ApiResource, request?: RequestFields): RuleInput {
  const { namespace = '', name = '' } = object.metadata;
  const { group, version, kind, plural } = served;
  return {
    resource: { group, version, kind, plural, subresource: '' },
    namespace,
    name,
    object,
    request,
  };
}
