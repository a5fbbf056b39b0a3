import type { CelException } from '@reeve/api';
import type { ExceptionCompilation, PolicyProblem } from '../compiled-policy.ts';
import type { Outcome } from '../rule.ts';
import { policyEnvironment } from './environments.ts';
import { modeProblem } from './policy.ts';
import { compileSetting } from './rule-setting.ts';
import { Scope } from './scope.ts';

const PRIORITY_LABEL = 'polex.kyverno.io/priority';
const EXPIRED: Outcome<true> = { status: 'skip', message: 'the exception has expired' };

function check({ policyRefs, expiresAt, evaluationMode }: CelException['spec'], scope: Scope): void {
  if (policyRefs.length === 0) scope.at('policyRefs').refuse('Invalid value: []: must specify at least one policy ref');
  policyRefs.forEach((ref, i) => {
    for (const field of ['name', 'kind'] as const) {
      if (ref[field] === '') scope.at('policyRefs', i, field).refuse(`Invalid value: "": must specify policy ${field}`);
    }
  });
  if (expiresAt !== undefined && Number.isNaN(Date.parse(expiresAt))) {
    scope.at('expiresAt').refuse(`Invalid value: ${JSON.stringify(expiresAt)}: write a time like 2030-01-31T00:00:00Z`);
  }
  const problem = modeProblem(evaluationMode);
  if (problem) scope.at('evaluationMode').refuse(problem);
}

function priorityOf({ labels }: CelException['metadata']): number {
  const text = labels?.[PRIORITY_LABEL] ?? '';
  return /^\d+$/.test(text) ? Number(text) : 0;
}

/** A PolicyException of `policies.kyverno.io`. */
export function compileCelException({ apiVersion, metadata, spec }: CelException): ExceptionCompilation {
  const problems: PolicyProblem[] = [];
  const scope = Scope.root(policyEnvironment(undefined), problems);
  const holds = compileSetting(spec, scope).guarded<true>(() => true);
  check(spec, scope);
  if (problems.length > 0) return { ok: false, problems };

  const { policyRefs, images = [], allowedValues = [] } = spec;
  const expiry = spec.expiresAt === undefined ? undefined : Date.parse(spec.expiresAt);
  return {
    ok: true,
    exception: {
      ref: { apiVersion, namespace: metadata.namespace, name: metadata.name },
      background: true,
      covers: (policy) => policyRefs.some(({ kind, name }) => kind === policy.kind && name === policy.name),
      applies: (input, lookups) => (expiry !== undefined && lookups.now() > expiry ? EXPIRED : holds(input, lookups)),
      ...(images.length + allowedValues.length > 0 && { waiver: { images, allowedValues } }),
      reportAs: spec.reportResult,
      priority: priorityOf(metadata),
    },
  };
}
