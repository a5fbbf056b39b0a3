import type { CompiledPolicy } from '@reeve/engine';
import type { Discovery } from '@reeve/kube';
import { unservedMatches } from '@reeve/lookups';

/** Warns of each resource that a CEL policy matches in vain. */
export async function unservedResources(policy: CompiledPolicy, discovery: Discovery): Promise<string[]> {
  return (await unservedMatches(policy, discovery)).map(
    (name) =>
      `the cluster serves no resource ${name} in the policy's apiGroups and apiVersions, so nothing matches it yet: see kubectl api-resources`,
  );
}
