import { podTemplatePath, type AutogenTarget, type MatchResources, type ResourceRule } from '@reeve/api';
import type { JsonObject } from '@reeve/json';
import type { FieldPath } from '../rule.ts';
import { isEmptySelector } from './match-resources.ts';
import type { CommonSpec } from './rule-setting.ts';

/** A policy for Pods, turned to the controllers that keep their Pod template at one place. */
export interface PodControllerVariant {
  name: 'defaults' | 'cronjobs';
  targets: AutogenTarget[];
  matchConstraints: MatchResources;
  templatePath: FieldPath;
}

type AutogenSpec = CommonSpec & { autogen?: { podControllers?: { controllers?: string[] } } };

function targetsIn(group: string, kinds: string[]): AutogenTarget[] {
  return kinds.map((kind) => ({ group, version: 'v1', resource: `${kind.toLowerCase()}s`, kind }));
}

const VARIANTS: Omit<PodControllerVariant, 'matchConstraints'>[] = [
  {
    name: 'defaults',
    templatePath: podTemplatePath('Deployment'),
    targets: [
      ...targetsIn('apps', ['DaemonSet', 'Deployment', 'ReplicaSet', 'StatefulSet']),
      ...targetsIn('batch', ['Job']),
    ],
  },
  {
    name: 'cronjobs',
    templatePath: podTemplatePath('CronJob'),
    targets: targetsIn('batch', ['CronJob']),
  },
];

function isOnly(list: readonly string[] | undefined, item: string): boolean {
  return list?.length === 1 && list[0] === item;
}

/** The one rule of constraints that select all Pods and nothing else. A Pod's name and labels are not its controller's. */
function podRuleOf({
  resourceRules = [],
  excludeResourceRules,
  objectSelector,
}: MatchResources): ResourceRule | undefined {
  const [rule] = resourceRules;
  if (!rule || resourceRules.length > 1 || excludeResourceRules?.length || !isEmptySelector(objectSelector))
    return undefined;
  const isForPods = isOnly(rule.apiGroups, '') && isOnly(rule.apiVersions, 'v1') && isOnly(rule.resources, 'pods');
  return isForPods && !rule.resourceNames?.length ? rule : undefined;
}

export function podControllerVariants({
  matchConstraints = {},
  autogen,
  evaluation,
}: AutogenSpec): PodControllerVariant[] {
  const operations = podRuleOf(matchConstraints)?.operations;
  if (!operations?.length || evaluation?.mode === 'JSON') return [];
  const chosen = autogen?.podControllers?.controllers;
  const { namespaceSelector } = matchConstraints;
  return VARIANTS.flatMap((variant) => {
    const targets = variant.targets.filter(({ resource }) => chosen?.includes(resource) ?? true);
    const resourceRules = [...new Set(targets.map(({ group = '' }) => group))].map((group) => ({
      apiGroups: [group],
      apiVersions: ['v1'],
      resources: targets.filter((target) => target.group === group).map(({ resource }) => resource),
      operations,
    }));
    const constraints = { resourceRules, ...(namespaceSelector && { namespaceSelector }) };
    return targets.length > 0 ? [{ ...variant, targets, matchConstraints: constraints }] : [];
  });
}

/** What goes in the policy's `status.autogen`. */
export function autogenStatus(variants: { name: string; targets: AutogenTarget[]; spec: JsonObject }[]): JsonObject {
  if (variants.length === 0) return {};
  return { configs: Object.fromEntries(variants.map(({ name, targets, spec }) => [name, { spec, targets }])) };
}

/** A template has no namespace of its own, so every way to read that one field stays with the controller. */
const POD_FIELD = /(object|oldObject)\.(spec|metadata(?!\.\??namespace\b|\[\??\\?['"]namespace\\?['"]\]))/g;

/** Points each mention of the Pod's `spec` and `metadata` at the template, in expressions and messages alike. */
export function readingTemplate<TSpec extends CommonSpec>(spec: TSpec, variant: PodControllerVariant): TSpec {
  const { matchConstraints, templatePath } = variant;
  const rewritten = JSON.stringify(spec).replaceAll(POD_FIELD, `$1.${templatePath.join('.')}.$2`);
  return { ...(JSON.parse(rewritten) as TSpec), matchConstraints };
}
