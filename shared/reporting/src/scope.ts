import { isClassic, selectsKind, type CompiledPolicy, type KindSelector, type Rule } from '@reeve/engine';
import type { ApiResource, Discovery } from '@reeve/kube';
import { servedKinds } from '@reeve/lookups';
import type { StoredPolicy } from '@reeve/policies';
import { canBeReported } from '@reeve/reports';

const OPT_OUT_LABEL = 'reports.kyverno.io/disabled';

/** `undefined` for a policy that does not compile, is not about the cluster, or is labelled to stay out of reports. */
export function reportedPolicyOf({ compiled, labels }: StoredPolicy): CompiledPolicy | undefined {
  return compiled?.mode === 'Kubernetes' && !(OPT_OUT_LABEL in labels) ? compiled : undefined;
}

/** As in Kyverno, a scan asks whether a CEL policy's mutation is in place, and not a classic rule's. */
export function isScanned(policy: CompiledPolicy, { action, matcher }: Rule): boolean {
  const judges = action.type === 'validate' || (action.type === 'mutate' && !isClassic(policy.ref));
  return policy.background && judges && matcher.operations.includes('CREATE');
}

/** The stored kinds that a selector names, and that can have reports. */
export async function scannableKinds(discovery: Discovery, selector: KindSelector): Promise<ApiResource[]> {
  return (await servedKinds(discovery, selector)).filter(
    (served) =>
      selectsKind(selector, { ...served, subresource: '' }) &&
      canBeReported(served) &&
      ['list', 'watch'].every((verb) => served.verbs.includes(verb)),
  );
}
