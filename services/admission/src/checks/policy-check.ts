import { setTimeout as sleep } from 'node:timers/promises';
import { findKind, type KubeObject } from '@reeve/api';
import {
  checkPolicyScopes,
  checkPolicyUpdate,
  compilePolicy,
  policyWarnings,
  undefinedFields,
  type CompiledPolicy,
  type Rule,
} from '@reeve/engine';
import type { InstallNames } from '@reeve/install';
import type { Discovery, KubeClient, Schemas } from '@reeve/kube';
import { kindLookups, servedKinds } from '@reeve/lookups';
import {
  coversExisting,
  describeProblems,
  isClassic,
  isDeleting,
  isGenerateRule,
  runsWithoutRequest,
} from '@reeve/policies';
import { allow, deny, type Answer } from '@reeve/webhooks';
import { checkDeletions } from './deletions.ts';
import { checkPermissions, type PermissionFindings } from './permissions.ts';
import { unservedResources } from './unserved-resources.ts';

export interface PolicyCheckSources {
  kube: KubeClient;
  schemas: Schemas;
  names: InstallNames;
  allowHttpInNamespacedPolicies: boolean;
}

/** A role that is applied together with its policy takes a moment to be aggregated. */
const AGGREGATION_MS = 1_000;

/** What is legal, but will not do what its author probably expects. */
async function surprisesIn(rule: Rule, discovery: Discovery): Promise<string[]> {
  const selectors = isGenerateRule(rule) ? rule.action.outputKinds : [];
  const served = await Promise.all(selectors.map((selector) => servedKinds(discovery, selector)));
  const warnings = selectors
    .filter((_, index) => served[index]?.length === 0)
    .map(({ kind }) => `rule ${rule.name}: the cluster serves no kind ${kind}`);
  if (coversExisting(rule) && !runsWithoutRequest(rule)) {
    warnings.push(`rule ${rule.name} needs an admission request, so it is not applied to existing resources`);
  }
  return warnings;
}

async function checkClassic(
  object: KubeObject,
  old: KubeObject | undefined,
  policy: CompiledPolicy,
  { discovery }: KubeClient,
): Promise<Answer> {
  const update = old ? checkPolicyUpdate(old, object) : { problems: [], warnings: [] };
  const problems = [...update.problems, ...(await checkPolicyScopes(object, kindLookups(discovery)))];
  if (problems.length > 0) return deny(describeProblems(problems));
  const surprises = await Promise.all(policy.rules.map((rule) => surprisesIn(rule, discovery)));
  return allow([...update.warnings, ...(await policyWarnings(object, kindLookups(discovery))), ...surprises.flat()]);
}

/** Only advice hangs on the API server's schemas, so a policy is accepted without them. */
function fieldWarnings(
  object: KubeObject,
  policy: CompiledPolicy,
  { kube, schemas }: PolicyCheckSources,
): Promise<string[]> {
  return undefinedFields(policy, object, {
    ...kindLookups(kube.discovery),
    schemaOf: (kind) => schemas.of(kind).catch(() => undefined),
  });
}

/** Refuses a policy that is wrong, that asks for something that Reeve does not run, or whose writes Reeve may not make. */
export async function checkPolicy(
  object: KubeObject,
  old: KubeObject | undefined,
  sources: PolicyCheckSources,
): Promise<Answer> {
  const compilation = compilePolicy(object);
  if (!compilation.ok) {
    // Kyverno repeats each fault of a CEL policy as a warning, and people's tests match on the whole answer.
    const { problems } = compilation;
    const echoes =
      findKind(object)?.family === 'cel' ? problems.map((problem) => describeProblems([problem])) : undefined;
    return deny(describeProblems(problems), echoes);
  }
  const { policy } = compilation;
  if (policy.ref.namespace && !sources.allowHttpInNamespacedPolicies && policy.rules.some((rule) => rule.callsOut)) {
    return deny(
      'spec: Forbidden: http.* is not allowed in namespaced policies; set --allow-http-in-namespaced-policies to enable',
    );
  }
  const answer = isClassic(policy.ref)
    ? await checkClassic(object, old, policy, sources.kube)
    : allow(
        isDeleting(policy.ref)
          ? []
          : [...(await unservedResources(policy, sources.kube.discovery)), ...(await policyWarnings(object))],
      );
  if (!answer.allowed) return answer;
  const ask = (): Promise<PermissionFindings> =>
    isDeleting(policy.ref) ? checkDeletions(policy, sources) : checkPermissions(object, policy, sources);
  const first = await ask();
  const { refusals, warnings } = first.refusals.length === 0 ? first : await sleep(AGGREGATION_MS).then(ask);
  if (refusals.length > 0) return deny(refusals.join('; '), warnings);
  return allow([...(answer.warnings ?? []), ...warnings, ...(await fieldWarnings(object, policy, sources))]);
}
