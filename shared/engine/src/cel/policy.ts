import type { ResourceMeta } from '@reeve/api';
import type { Compilation, CompiledPolicy, PolicyKind, PolicyProblem } from '../compiled-policy.ts';
import type { Rule } from '../rule.ts';
import type { CommonSpec } from './rule-setting.ts';
import type { Scope } from './scope.ts';

type CelPolicy = { kind: PolicyKind; metadata: ResourceMeta; spec: CommonSpec };

/** The namespace to which a policy is confined, if it is. */
export function homeOf({ kind, metadata }: Omit<CelPolicy, 'spec'>): string | undefined {
  return kind.startsWith('Namespaced') ? metadata.namespace || 'default' : undefined;
}

export function requireResourceRules({ matchConstraints, evaluation }: CommonSpec, scope: Scope): void {
  if (evaluation?.mode === 'JSON' || matchConstraints?.resourceRules?.length) return;
  scope.at('matchConstraints').refuse('Required value: a matchConstraints with at least one resource rule is required');
}

/** Why Reeve cannot evaluate in `mode`, if it cannot. */
export function modeProblem(mode: string | undefined): string | undefined {
  if (!mode || mode === 'Kubernetes' || mode === 'JSON') return undefined;
  return `the mode ${mode} is not supported by Reeve: use Kubernetes or JSON`;
}

/** A wrong expression is wrong again in each rule made for Pod controllers, so only the first at a path is kept. */
function firstAtEachPath(problems: readonly PolicyProblem[]): PolicyProblem[] {
  return problems.filter(({ path }, i) => problems.findIndex((problem) => problem.path === path) === i);
}

export function assemblePolicy(
  policy: CelPolicy,
  rules: readonly Rule[],
  problems: readonly PolicyProblem[],
  overrides: Partial<CompiledPolicy> = {},
): Compilation {
  const { kind, metadata, spec } = policy;
  const { mode, admission, background } = spec.evaluation ?? {};
  const message = modeProblem(mode);
  const all = message ? [...problems, { path: 'spec.evaluation.mode', message }] : problems;
  if (all.length > 0) return { ok: false, problems: firstAtEachPath(all) };
  const home = homeOf(policy);
  return {
    ok: true,
    policy: {
      ref: { kind, ...(home && { namespace: home }), name: metadata.name },
      uid: metadata.uid ?? '',
      generation: metadata.generation ?? 0,
      admission: admission?.enabled ?? true,
      background: background?.enabled ?? true,
      mode: mode === 'JSON' ? 'JSON' : 'Kubernetes',
      annotations: metadata.annotations ?? {},
      failurePolicy: spec.failurePolicy ?? 'Fail',
      timeoutSeconds: spec.webhookConfiguration?.timeoutSeconds,
      applyRules: 'All',
      useServerSideApply: false,
      rules,
      ...overrides,
    },
  };
}
