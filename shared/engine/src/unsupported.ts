import type { ClassicPolicy } from '@reeve/api';
import type { PolicyProblem } from './rule.ts';

/** What Kyverno runs and Reeve does not. A policy that uses any of it is refused, never half enforced. */
export function unsupportedFields({ spec }: ClassicPolicy): PolicyProblem[] {
  return (spec.rules ?? []).flatMap(({ verifyImages = [] }, i) =>
    verifyImages.length > 0 ? [{ path: `spec.rules[${i}].verifyImages`, message: refusal('verifyImages') }] : [],
  );
}

const PATCH_DIRECTIVES = ['$retainKeys', '$setElementOrder', '$deleteFromPrimitiveList'];

export function unsupportedDirective(key: string): string | undefined {
  const directive = PATCH_DIRECTIVES.find((name) => key.startsWith(name));
  return directive && refusal(directive);
}

function refusal(feature: string): string {
  return `${feature} is not supported by Reeve yet`;
}
