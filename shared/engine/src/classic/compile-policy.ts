import type { KubeObject } from '@reeve/api';
import { behindWebhookConditions } from '../cel/webhook-conditions.ts';
import { checkPolicy } from '../checks/policy.ts';
import { Site } from '../evaluation/site.ts';
import type { Compilation, PolicyProblem } from '../compiled-policy.ts';
import { unsupportedFields } from '../unsupported.ts';
import { controllerRules, isAutogenName } from './autogen/rules.ts';
import { compileRule } from './compile-rule.ts';
import { homeOf, readPolicy } from './read-policy.ts';

function distinct(problems: PolicyProblem[]): PolicyProblem[] {
  return [...new Map(problems.map((problem) => [`${problem.path}\n${problem.message}`, problem])).values()];
}

/** Checks a ClusterPolicy or Policy and compiles it. Bad input gives problems, never an exception. */
export function compileClassicPolicy(raw: KubeObject): Compilation {
  const read = readPolicy(raw);
  if (!read.ok) return read;
  const policy = read.value;
  const problems = unsupportedFields(policy);
  if (problems.length > 0) return { ok: false, problems };

  const { kind, metadata, spec } = policy;
  const home = homeOf(policy);
  checkPolicy(policy, problems);
  const failsChecks = problems.length > 0;
  const site = Site.root('spec.rules', problems);
  const written = (spec.rules ?? []).flatMap((rule, i) =>
    (rule.generate ?? rule.mutate ?? rule.validate ?? rule.verifyImages?.[0])
      ? compileRule(rule, policy, site.at(i))
      : [],
  );
  const made = problems.length > 0 ? [] : controllerRules(policy);
  // Older versions of Kyverno wrote these rules into the policy itself, and fresh ones take their place.
  const unconditional = [
    ...written.filter(({ name }) => made.length === 0 || !isAutogenName(name)),
    ...made.map(({ rule, source }) => ({
      ...compileRule(rule, policy, site.at(source)),
      madeFrom: written[source]?.name,
    })),
  ];
  const rules = behindWebhookConditions(unconditional, spec.webhookConfiguration?.matchConditions, { problems, home });
  if (problems.length > 0) return { ok: false, problems: distinct(problems), ...(failsChecks && { failsChecks }) };
  return {
    ok: true,
    policy: {
      ref: { kind, ...(home && { namespace: home }), name: metadata.name },
      uid: metadata.uid ?? '',
      generation: metadata.generation ?? 0,
      admission: spec.admission,
      background: spec.background,
      mode: 'Kubernetes',
      annotations: metadata.annotations ?? {},
      failurePolicy: spec.webhookConfiguration?.failurePolicy ?? spec.failurePolicy ?? 'Fail',
      timeoutSeconds: spec.webhookConfiguration?.timeoutSeconds ?? spec.webhookTimeoutSeconds,
      applyRules: spec.applyRules ?? 'All',
      useServerSideApply: spec.useServerSideApply ?? false,
      emitWarning: spec.emitWarning,
      autogen: made.length > 0 ? { rules: made.map(({ rule }) => rule) } : {},
      rules,
    },
  };
}
