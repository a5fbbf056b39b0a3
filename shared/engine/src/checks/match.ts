import {
  formatSelector,
  type ClassicPolicy,
  type LabelSelector,
  type MatchSpec,
  type ResourceFilter,
  type RuleSpec,
} from '@reeve/api';
import { canonicalJson, isJsonObject, jsonEquals, type Json } from '@reeve/json';
import type { Site } from '../evaluation/site.ts';
import { parseKindSelector } from '../match/kind-selector.ts';
import { filtersOf } from '../match/matcher.ts';
import { hasVariables } from '../variables/marks.ts';

function checkSelector({ matchLabels = {}, matchExpressions }: LabelSelector, site: Site): void {
  const plain = (text: string): string => text.replace(/[*?]/g, 'x');
  const labels = Object.fromEntries(Object.entries(matchLabels).map(([key, value]) => [plain(key), plain(value)]));
  try {
    formatSelector({ matchLabels: labels, matchExpressions });
  } catch (error) {
    site.refuse((error as Error).message);
  }
}

export function checkResources(
  resources: NonNullable<ResourceFilter['resources']>,
  namespaced: boolean,
  site: Site,
): void {
  const { name, names, namespaces, selector, namespaceSelector, kinds = [] } = resources;
  if (name && names?.length) site.refuse('Both name and names can not be specified together');
  if (namespaced && namespaces?.length) {
    site.at('namespaces').refuse('Forbidden: Filtering namespaces not allowed in namespaced policies');
  }
  if (selector && !selector.matchExpressions?.length && Object.keys(selector.matchLabels ?? {}).length === 0) {
    site.at('selector').refuse('The requirements are not specified in selector');
  }
  if (selector) checkSelector(selector, site.at('selector'));
  if (namespaceSelector) checkSelector(namespaceSelector, site.at('namespaceSelector'));
  kinds.forEach((kind, i) => {
    if (parseKindSelector(kind).kind === '')
      site.at('kinds', i).refuse('expected [group/][version/]Kind[/subresource]');
  });
}

export function checkUsers({ subjects = [], roles = [] }: ResourceFilter, site: Site): void {
  roles.forEach((role, i) => {
    if (role.split(':').length === 2) return;
    site.at('roles', i).refuse(`Invalid value: "${role}": Role is expected to be in namespace:name format`);
  });
  subjects.forEach(({ kind, name, namespace }, i) => {
    const own = site.at('subjects', i);
    if (!['User', 'Group', 'ServiceAccount'].includes(kind)) {
      own.at('kind').refuse(`Invalid value: "${kind}": kind must be 'User', 'Group', or 'ServiceAccount'`);
    }
    if (name === '') own.at('name').refuse('Required value');
    if (kind === 'ServiceAccount' && !namespace) {
      own.at('namespace').refuse('Required value: namespace is required when Kind is ServiceAccount');
    }
  });
}

function checkWildcardKind(kinds: string[], rule: RuleSpec, background: boolean, site: Site): void {
  if (!kinds.includes('*')) return;
  const patch = rule.mutate?.patchStrategicMerge;
  if (background) {
    const advice = 'Set spec.background=false to disable background mode for this policy rule';
    site.refuse(`wildcard policy not allowed in background mode. ${advice}`);
  } else if (kinds.length > 1) {
    site.refuse('wildcard policy can not deal with more than one kind');
  } else if (rule.generate ?? rule.validate?.foreach) {
    site.refuse('wildcard policy does not support rule type');
  } else if (isJsonObject(patch) && Object.keys(patch).some((key) => key !== 'metadata')) {
    site.refuse('policy can only deal with the metadata field of the resource if the rule does not match any kind');
  }
}

function checkForm(spec: MatchSpec, side: string, site: Site): void {
  const lists = Number(Boolean(spec.any?.length)) + Number(Boolean(spec.all?.length));
  if (lists === 2) site.refuse("Can't specify any and all together");
  if (lists > 0 && Object.keys(spec.resources ?? {}).length > 0) {
    site.refuse(`can't specify any/all together with ${side} resources`);
  }
}

/** Whether all that `outer` asks for, `inner` asks for too, with the same or fewer alternatives. */
function covers(outer: Json | undefined, inner: Json | undefined): boolean {
  if (Array.isArray(outer) && Array.isArray(inner)) {
    return inner.length > 0 && inner.every((item) => outer.some((other) => jsonEquals(item, other)));
  }
  return jsonEquals(outer, inner);
}

function excludesEverything({ match, exclude }: RuleSpec): boolean {
  if (!exclude || match.all?.length || exclude.all?.length) return false;
  if (match.any?.length && exclude.any?.length) {
    return match.any.some((filter) => exclude.any?.some((other) => jsonEquals(filter, other)));
  }
  const fieldsOf = ({ resources, subjects, roles, clusterRoles }: MatchSpec): Record<string, Json | undefined> => ({
    ...resources,
    subjects,
    roles,
    clusterRoles,
  });
  // Kyverno accepts these, though they too can leave nothing to match.
  const narrowing = ['selector', 'namespaceSelector', 'annotations'] as const;
  if (narrowing.some((field) => match.resources?.[field] && !exclude.resources?.[field])) return false;
  const asked = Object.entries(fieldsOf(exclude)).filter(([, value]) => value !== undefined);
  return asked.length > 0 && asked.every(([field, value]) => covers(value, fieldsOf(match)[field]));
}

export function checkMatch(rule: RuleSpec, { kind, spec }: ClassicPolicy, site: Site): void {
  for (const side of ['match', 'exclude'] as const) {
    const block = rule[side];
    if (!block) continue;
    if (hasVariables(canonicalJson(block))) {
      site.at(side).refuse(`rule "${rule.name}" should not have variables in ${side} section`);
      continue;
    }
    checkForm(block, side, site.at(side));
    for (const { filter, at } of filtersOf(block)) {
      const own = site.at(side, ...at);
      const kinds = filter.resources?.kinds ?? [];
      checkResources(filter.resources ?? {}, kind === 'Policy', own.at('resources'));
      checkUsers(filter, own);
      checkWildcardKind(kinds, rule, spec.background, own.at('resources', 'kinds'));
      if (side === 'exclude' || kinds.length > 0) continue;
      const reason = 'the kind attribute is mandatory when working with the resources element';
      const missing = `at least one element must be specified in a kind block, ${reason}`;
      own
        .at('resources')
        .refuse(Object.keys(filter.resources ?? {}).length > 0 ? missing : 'match resources not specified');
    }
  }
  if (excludesEverything(rule)) site.refuse('Rule is matching an empty set');
  if (rule.generate?.kind && rule.match.resources?.kinds?.includes(rule.generate.kind)) {
    site.at('generate', 'kind').refuse('generation kind and match resource kind should not be the same');
  }
}
