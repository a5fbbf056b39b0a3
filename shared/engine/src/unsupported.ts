import type { ClassicPolicy } from '@reeve/api';
import type { PolicyProblem } from './compiled-policy.ts';

const NO_ASSERT = 'validate.assert has no effect since Kyverno 1.19: use pattern, deny or cel';

/** What Kyverno runs and Reeve does not. A policy that uses any of it is refused, never half enforced. */
export function unsupportedFields({ spec }: ClassicPolicy): PolicyProblem[] {
  return (spec.rules ?? []).flatMap(({ validate }, i) => {
    const uses: [field: string, isUsed: boolean, message?: string][] = [
      ['validate.manifests', Object.keys(validate?.manifests ?? {}).length > 0],
      ['validate.assert', (validate?.assert ?? null) !== null, NO_ASSERT],
    ];
    return uses.flatMap(([field, isUsed, message = refusal(field)]) =>
      isUsed ? { path: `spec.rules[${i}].${field}`, message } : [],
    );
  });
}

const PATCH_DIRECTIVES = ['$retainKeys', '$setElementOrder', '$deleteFromPrimitiveList'];

export function unsupportedDirective(key: string): string | undefined {
  const directive = PATCH_DIRECTIVES.find((name) => key.startsWith(name));
  return directive && refusal(directive);
}

function refusal(feature: string): string {
  return `${feature} is not supported by Reeve yet`;
}
