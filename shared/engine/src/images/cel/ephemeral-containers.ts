import type { MatchResources, ResourceRule } from '@reeve/api';

const names = (list: readonly string[] | undefined, ...wanted: string[]): boolean =>
  list?.some((each) => each === '*' || wanted.includes(each)) ?? false;

function extended(rules: readonly ResourceRule[] | undefined): ResourceRule[] | undefined {
  return rules?.flatMap((rule): ResourceRule[] => {
    const isForPods = names(rule.apiGroups, '') && names(rule.resources, 'pods') && names(rule.operations, 'CREATE');
    if (!isForPods) return [rule];
    return [rule, { ...rule, apiGroups: [''], resources: ['pods/ephemeralcontainers'], operations: ['UPDATE'] }];
  });
}

/** Whoever may not create a Pod with some image may not add that image to a running Pod either. */
export function withEphemeralContainers(constraints: MatchResources): MatchResources {
  const { resourceRules, excludeResourceRules } = constraints;
  return {
    ...constraints,
    resourceRules: extended(resourceRules),
    excludeResourceRules: extended(excludeResourceRules),
  };
}
