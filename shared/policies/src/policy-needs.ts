import { policySchema, splitApiVersion, type GeneratePattern, type KubeObject, type TargetSpec } from '@reeve/api';
import { isClassic, parseKindSelector, type CompiledPolicy, type KindSelector, type Rule } from '@reeve/engine';
import type { Access, Discovery } from '@reeve/kube';
import { servedKinds } from '@reeve/lookups';
import { hasWildcard } from '@reeve/wildcard';
import { backgroundRules, isTicked, tracksOutputs, type BackgroundRule } from './rule-traits.ts';

/** What the workers and the reconciler do with some kind on a policy's behalf. */
export interface Need {
  role: 'triggers' | 'outputs' | 'sources' | 'targets';
  kind: KindSelector;
  verbs: string[];
  /** Left out when it may be any. */
  namespace?: string;
  name?: string;
}

export type NeededAccess = Access & Pick<Need, 'role'>;

const isFixed = (text: string | undefined): text is string => !!text && !/\{\{|\$\(|[*?]/.test(text);
const fixed = (text: string | undefined): string | undefined => (isFixed(text) ? text : undefined);

function kindsOf({ apiVersion, kind }: { apiVersion?: string; kind?: string }): KindSelector[] {
  if (!isFixed(apiVersion) || !isFixed(kind)) return [];
  const [parent = '', subresource = ''] = kind.split('/');
  return [{ ...splitApiVersion(apiVersion), kind: parent, subresource }];
}

/** The reconciler follows a kind across all namespaces. */
const followed = (role: Need['role'], kind: KindSelector): Need => ({ role, kind, verbs: ['list', 'watch'] });

function outputVerbs(rule: Rule, { useServerSideApply }: CompiledPolicy): string[] {
  return [
    'get',
    'create',
    ...(useServerSideApply ? ['patch'] : []),
    ...(tracksOutputs(rule) ? ['update', 'delete'] : []),
  ];
}

function needsOfPattern(pattern: GeneratePattern, rule: Rule, policy: CompiledPolicy): Need[] {
  const { clone, cloneList } = pattern;
  const source = clone ?? cloneList;
  const tracked = tracksOutputs(rule);
  const own = policy.ref.namespace;
  const verbs = outputVerbs(rule, policy);
  return (cloneList?.kinds?.filter(isFixed).map(parseKindSelector) ?? kindsOf(pattern)).flatMap((kind) => {
    const needs: Need[] = [{ role: 'outputs', kind, verbs, namespace: own ?? fixed(pattern.namespace) }];
    if (source)
      needs.push({ role: 'sources', kind, verbs: [clone ? 'get' : 'list'], namespace: own ?? fixed(source.namespace) });
    if (tracked) needs.push(followed('outputs', kind));
    return needs;
  });
}

function needsOfTarget(target: TargetSpec, { ref }: CompiledPolicy): Need[] {
  const namespace = ref.namespace ?? fixed(target.namespace);
  const byName = !!target.name && !target.selector && !hasWildcard(target.name + (target.namespace ?? ''));
  const name = byName ? fixed(target.name) : undefined;
  return kindsOf(target).flatMap((kind): Need[] => [
    { role: 'targets', kind: { ...kind, subresource: '' }, verbs: [byName ? 'get' : 'list'], namespace, name },
    { role: 'targets', kind, verbs: ['update'], namespace, name },
  ]);
}

/** A GeneratingPolicy's templates and a MutatingPolicy's target rules name their kinds. */
function needsOfCelRule(rule: BackgroundRule, policy: CompiledPolicy): Need[] {
  const { action } = rule;
  const { namespace } = policy.ref;
  if (action.type === 'mutateExisting')
    return (action.scan?.matcher.kinds ?? []).map((kind) => ({ role: 'targets', kind, verbs: ['update'], namespace }));
  return action.outputKinds.flatMap((kind): Need[] => [
    { role: 'outputs', kind, verbs: outputVerbs(rule, policy), namespace },
    ...(tracksOutputs(rule) ? [followed('outputs', kind)] : []),
  ]);
}

/** Leaves out what only a run can tell: kinds that a variable or a CEL expression names, and the lookups of `context`. */
export function needsOf(object: KubeObject, policy: CompiledPolicy): Need[] {
  const specs = (isClassic(policy.ref) && policySchema.shape.spec.parse(object.spec).rules) || [];
  return backgroundRules(policy).flatMap((rule) => {
    const { generate, mutate } = specs.find(({ name }) => name === rule.name) ?? {};
    const { namespace } = policy.ref;
    const triggers = rule.matcher.kinds.flatMap((selector): Need[] => {
      const kind = { ...selector, subresource: '' };
      const read: Need = { role: 'triggers', kind, verbs: isTicked(rule) ? ['get', 'list'] : ['get'], namespace };
      return tracksOutputs(rule) ? [read, followed('triggers', kind)] : [read];
    });
    if (!isClassic(policy.ref)) return [...triggers, ...needsOfCelRule(rule, policy)];
    const patterns = generate ? (generate.foreach ?? [generate]) : [];
    return [
      ...triggers,
      ...patterns.flatMap((pattern) => needsOfPattern(pattern, rule, policy)),
      ...(mutate?.targets ?? []).flatMap((target) => needsOfTarget(target, policy)),
    ];
  });
}

/** What to ask the API server. A kind that it does not serve needs nothing yet, but an output's subresource is asked about whether served or not. */
export async function accessesFor(
  { role, kind, verbs, namespace, name }: Need,
  discovery: Discovery,
): Promise<NeededAccess[]> {
  const selector = role === 'outputs' ? { ...kind, subresource: '' } : kind;
  return (await servedKinds(discovery, selector)).flatMap(({ group, plural, namespaced, verbs: served }) => {
    const resource = kind.subresource ? `${plural}/${kind.subresource}` : plural;
    return verbs
      .filter((verb) => served.includes(verb))
      .map((verb) => ({ role, verb, group, resource, name, namespace: namespaced ? namespace : undefined }));
  });
}
