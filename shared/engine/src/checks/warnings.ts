import type { ClassicPolicy, KubeObject, RuleSpec, ValidateForEach } from '@reeve/api';
import { CONTROLLERS_ANNOTATION, namesPod } from '../classic/autogen/controllers.ts';
import { patternsOf } from '../classic/generate.ts';
import { readPolicy } from '../classic/read-policy.ts';
import { listConditions } from '../conditions/conditions.ts';
import type { Lookups } from '../lookups.ts';
import { parseKindSelector } from '../match/kind-selector.ts';
import { kindsOf, userFieldsOf } from '../match/matcher.ts';
import { hasVariables } from '../variables/marks.ts';
import { aboutAttestorKeys, aboutRuleKeys } from './key-warnings.ts';

const SUCCESSORS = new Map([
  ['In', '["AllIn" "AnyIn"]'],
  ['NotIn', '["AllNotIn" "AnyNotIn"]'],
]);
const USUAL_CONTROLLERS = ['cronjob', 'daemonset', 'deployment', 'job', 'statefulset'];

function* aboutActions({ spec }: ClassicPolicy): Generator<string> {
  const overrides = [
    spec.validationFailureActionOverrides,
    ...(spec.rules ?? []).map(({ validate }) => validate?.failureActionOverrides),
  ];
  const actions = [spec.validationFailureAction, ...overrides.flat().map((override) => override?.action)];
  if (actions.includes('audit') || actions.includes('enforce')) {
    yield 'Validation failure actions enforce/audit are deprecated, use Enforce/Audit instead.';
  }
}

function* aboutPods({ match, mutate }: RuleSpec, { metadata }: ClassicPolicy): Generator<string> {
  if (mutate?.patchesJson6902 && match.resources?.kinds?.includes('Pod')) {
    yield 'Pods managed by workload controllers should not be directly mutated using policies. Use the autogen feature or write policies that match Pod controllers.';
  }
  const chosen = metadata.annotations?.[CONTROLLERS_ANNOTATION]?.toLowerCase().split(',');
  if (!chosen || chosen.includes('none') || USUAL_CONTROLLERS.every((kind) => chosen.includes(kind))) return;
  if (kindsOf(match).every((kind) => namesPod([kind]))) {
    yield 'Policies that match Pods apply to all Pods including those created and managed by controllers excluded from autogen. Use preconditions to exclude the Pods managed by controllers which are excluded from autogen.';
  }
}

function* aboutSubresources({ match, exclude, validate, mutate }: RuleSpec): Generator<string> {
  const text = JSON.stringify(validate ? { ...validate, deny: undefined } : (mutate ?? {}));
  const targets = (mutate?.targets ?? []).map(({ kind = '' }) => kind);
  const kinds = [...kindsOf(match), ...kindsOf(exclude), ...targets].join().toLowerCase();
  if (text.includes('replicas') && !kinds.includes('scale')) {
    yield 'You are matching on replicas but not including the scale subresource in the policy.';
  }
  if (/\.status|"status":/.test(text) && !kinds.includes('status')) {
    yield 'You are matching on status but not including the status subresource in the policy.';
  }
}

function* aboutOperators({ preconditions, deny, foreach = [] }: ValidateForEach): Generator<string> {
  for (const { operator } of [preconditions ?? [], deny?.conditions ?? []].flatMap(listConditions)) {
    const successors = SUCCESSORS.get(operator);
    if (successors)
      yield `Operator ${operator} has been deprecated and will be removed soon. Use these instead: ${successors}`;
  }
  for (const inner of foreach) yield* aboutOperators(inner);
}

function* aboutFields(rule: RuleSpec, path: string): Generator<string> {
  for (const { pattern, at } of rule.generate ? patternsOf(rule.generate) : []) {
    const { apiVersion, kind, clone, cloneList } = pattern;
    if (!hasVariables(JSON.stringify([apiVersion, kind, clone, cloneList]))) continue;
    const loop = at.length > 0 ? `.foreach[${at[1]}]` : '';
    yield `variables in ${path}${loop}.clone/cloneList would lead to incorrect synchronization behavior`;
  }
  for (const side of ['match', 'exclude'] as const) {
    const block = rule[side];
    if (!block?.any?.length && !block?.all?.length) continue;
    for (const field of userFieldsOf(block)) yield `${path}.${side}.${field} has no effect beside any or all`;
  }
}

async function aboutKinds(rules: RuleSpec[], discovery: Pick<Lookups, 'resolveKinds'>): Promise<string[]> {
  const warnings: string[] = [];
  for (const kind of new Set(rules.flatMap(({ match, exclude }) => [...kindsOf(match), ...kindsOf(exclude)]))) {
    if ((await discovery.resolveKinds({ ...parseKindSelector(kind), subresource: '' })).length > 0) continue;
    warnings.push(
      `the kind defined in the all match resource is invalid: unable to convert GVK to GVR for kinds ${kind}`,
    );
  }
  return warnings;
}

function* aboutAttestations({ verifyImages = [] }: RuleSpec): Generator<string> {
  for (const { predicateType: type } of verifyImages.flatMap(({ attestations = [] }) => attestations))
    if (type) yield `predicateType has been deprecated use 'type: ${type}' instead of 'predicateType: ${type}'`;
}

/** What the author of a ClusterPolicy, Policy or image policy should hear, though it is accepted. Nothing for any other object. */
export async function policyWarnings(raw: KubeObject, discovery?: Pick<Lookups, 'resolveKinds'>): Promise<string[]> {
  if (raw.kind.endsWith('ImageValidatingPolicy')) return [...aboutAttestorKeys(raw)];
  const read = readPolicy(raw);
  if (!read.ok) return [];
  const { rules = [] } = read.value.spec;
  const ofRules = rules.flatMap((rule, i) => [
    ...aboutPods(rule, read.value),
    ...aboutSubresources(rule),
    ...aboutAttestations(rule),
    ...aboutRuleKeys(rule, `spec.rules[${i}]`),
    ...aboutOperators(rule.validate ?? {}),
    ...aboutFields(rule, `spec.rules[${i}]`),
  ]);
  const inCluster = discovery ? await aboutKinds(rules, discovery) : [];
  return [...new Set([...aboutActions(read.value), ...ofRules, ...inCluster])];
}
