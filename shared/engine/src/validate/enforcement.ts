import { compileSelector, type FailureActionOverride, type PolicySpec, type ValidateSpec } from '@reeve/api';
import { compileWildcards } from '@reeve/wildcard';
import { after } from '../evaluation/eventually.ts';
import type { Enforcement, ValidateAction } from '../rule.ts';

type Labels = Readonly<Record<string, string>>;

function enforces(action: string | undefined): boolean {
  return action === 'Enforce' || action === 'enforce';
}

/** Whether the rule is enforced where no override applies. */
export function enforcesByDefault(spec: ValidateSpec, policy: PolicySpec): boolean {
  return enforces(spec.failureAction ?? policy.validationFailureAction);
}

/** An override that names no namespaces and has no selector is for every request. With both, either one will do. */
function compileOverride({
  namespaces = [],
  namespaceSelector,
}: FailureActionOverride): (namespace: string, labels: Labels | undefined) => boolean {
  if (namespaces.length === 0 && !namespaceSelector) return () => true;
  const isNamed = compileWildcards(namespaces);
  const selects = namespaceSelector && compileSelector(namespaceSelector);
  return (namespace, labels) => namespace !== '' && (isNamed(namespace) || (selects?.(labels) ?? false));
}

/** The rule's action and its overrides each stand in for the policy's. The first override that applies decides. */
export function compileEnforcement(
  spec: Pick<ValidateSpec, 'failureAction' | 'failureActionOverrides'>,
  policy: PolicySpec,
): ValidateAction['enforcement'] {
  const enforcementOf = (action: string | undefined): Enforcement => ({
    deny: enforces(action),
    warn: !enforces(action) && policy.emitWarning,
  });
  const fallback = enforcementOf(spec.failureAction ?? policy.validationFailureAction);
  const written = spec.failureActionOverrides?.length
    ? spec.failureActionOverrides
    : (policy.validationFailureActionOverrides ?? []);
  if (written.length === 0) return () => fallback;

  const overrides = written.map((each) => ({
    applies: compileOverride(each),
    enforcement: enforcementOf(each.action),
  }));
  const decide = (namespace: string, labels?: Labels): Enforcement =>
    overrides.find(({ applies }) => applies(namespace, labels))?.enforcement ?? fallback;
  const readsLabels = written.some(({ namespaceSelector }) => namespaceSelector);
  return ({ namespace }, lookups) => {
    if (!readsLabels || namespace === '') return decide(namespace);
    const stored = lookups.get({ apiVersion: 'v1', kind: 'Namespace', name: namespace });
    return after(stored, (found) => decide(namespace, found?.metadata.labels));
  };
}
