import { podTemplatePath, type ClassicPolicy, type ResourceFilter, type RuleSpec } from '@reeve/api';
import { parseKindSelector } from '../../match/kind-selector.ts';
import { filtersOf, kindsOf } from '../../match/matcher.ts';

export const CONTROLLERS_ANNOTATION = 'pod-policies.kyverno.io/autogen-controllers';

/** The controllers whose `spec.template` is a Pod's, in the order of their names. */
const WITH_TEMPLATE = new Map([
  ['DaemonSet', 'apps/v1'],
  ['Deployment', 'apps/v1'],
  ['Job', 'batch/v1'],
  ['ReplicaSet', 'apps/v1'],
  ['ReplicationController', 'v1'],
  ['StatefulSet', 'apps/v1'],
]);
const WORKLOADS = new Set(['Pod', 'CronJob', ...WITH_TEMPLATE.keys()]);

/** Controllers that hold a Pod's metadata and spec at one path. */
export interface ControllerGroup {
  /** Goes before the name of a rule. */
  prefix: string;
  kinds: string[];
  templatePath: readonly string[];
}

export const CRON_JOBS: ControllerGroup = {
  prefix: 'autogen-cronjob-',
  kinds: ['batch/v1/CronJob'],
  templatePath: podTemplatePath('CronJob'),
};

export function namesPod(kinds: readonly string[] = []): boolean {
  return kinds.some((kind) => parseKindSelector(kind).kind === 'Pod');
}

/** A Pod's name, labels and annotations are not those of its controller. */
function carriesOver({ resources = {} }: ResourceFilter): boolean {
  const { name, names, selector, annotations, kinds = [] } = resources;
  return !name && !names?.length && !selector && !annotations && !(kinds.length > 1 && namesPod(kinds));
}

/** One rule that cannot be carried over to controllers turns autogen off for its whole policy. */
function allowsAutogen({ match, exclude, generate, mutate }: RuleSpec): boolean {
  if (generate || (mutate && [mutate, ...(mutate.foreach ?? [])].some((patch) => patch.patchesJson6902))) return false;
  return [...filtersOf(match), ...filtersOf(exclude)].every(({ filter }) => carriesOver(filter));
}

/** Kinds that are not built in count only when no built-in one is named beside them. */
function templateKinds(wanted: string[]): string[] {
  const known = [...WITH_TEMPLATE].filter(([kind]) => wanted.includes(kind) || wanted.includes('all'));
  if (known.length > 0) return known.map(([kind, apiVersion]) => `${apiVersion}/${kind}`);
  return wanted.filter((kind) => !['CronJob', 'none', ''].includes(kind)).sort();
}

/** The controllers to which a policy's Pod rules extend. */
export function controllersOf({ metadata, spec: { rules = [] } }: ClassicPolicy): ControllerGroup[] {
  const named = rules.flatMap(({ match, exclude }) => [...kindsOf(match), ...kindsOf(exclude)]);
  if (!named.some((kind) => WORKLOADS.has(kind)) || !rules.every(allowsAutogen)) return [];
  const wanted = (metadata.annotations?.[CONTROLLERS_ANNOTATION] ?? 'all').split(',').map((kind) => kind.trim());
  const kinds = templateKinds(wanted);
  return [
    ...(kinds.length > 0 ? [{ prefix: 'autogen-', kinds, templatePath: podTemplatePath('Deployment') }] : []),
    ...(wanted.includes('CronJob') || wanted.includes('all') ? [CRON_JOBS] : []),
  ];
}
