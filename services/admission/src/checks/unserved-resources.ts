import type { CompiledPolicy } from '@reeve/engine';
import type { Discovery } from '@reeve/kube';
import { servedKinds } from '@reeve/lookups';

/**
 * Warns of each resource that a CEL policy matches in none of the groups and versions that it names. A slip such as
 * `configmap`, or `deployments` in the core group, leaves a policy Ready that never applies.
 */
export async function unservedResources(policy: CompiledPolicy, discovery: Discovery): Promise<string[]> {
  const answers = await Promise.all(
    policy.rules
      .flatMap(({ matcher }) => matcher.kinds)
      .map(async (selector) => ({
        name: [selector.plural, selector.subresource].filter(Boolean).join('/'),
        isServed: (await servedKinds(discovery, selector)).length > 0,
      })),
  );
  const unserved = new Set(answers.map(({ name }) => name));
  for (const { name, isServed } of answers) if (isServed) unserved.delete(name);
  return Array.from(
    unserved,
    (name) =>
      `the cluster serves no resource ${name} in the policy's apiGroups and apiVersions, so nothing matches it yet: see kubectl api-resources`,
  );
}
