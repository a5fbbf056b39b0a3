import type { GeneratePattern, KubeObject, RuleSpec } from '@reeve/api';
import { hasWildcard } from '@reeve/wildcard';
import { fixedKinds, patternsOf } from '../classic/generate.ts';
import { homeOf, readPolicy } from '../classic/read-policy.ts';
import { Site } from '../evaluation/site.ts';
import type { KindSelector, Lookups } from '../lookups.ts';
import { kindSelectorOf, parseKindSelector } from '../match/kind-selector.ts';
import { filtersOf, kindsOf } from '../match/matcher.ts';
import type { PolicyProblem } from '../compiled-policy.ts';
import { hasVariables } from '../variables/marks.ts';

type Discovery = Pick<Lookups, 'isNamespaced' | 'resolveKinds'>;
type KindScope = 'namespaced' | 'cluster' | 'unknown';
type Checker = { scopeOf: (selector: KindSelector) => Promise<KindScope>; namespaced: boolean };

async function discoverScope(selector: KindSelector, discovery: Discovery): Promise<KindScope> {
  if (hasWildcard(selector.kind) || hasVariables(Object.values(selector).join('/'))) return 'unknown';
  const kinds = await discovery.resolveKinds({ ...selector, subresource: '' });
  const scopes = new Set(await Promise.all(kinds.map(async (kind) => discovery.isNamespaced(kind))));
  if (scopes.size !== 1) return 'unknown';
  return scopes.has(true) ? 'namespaced' : 'cluster';
}

async function checkCloneList(pattern: GeneratePattern, { scopeOf, namespaced }: Checker, site: Site): Promise<void> {
  const { kinds = [], namespace } = pattern.cloneList ?? {};
  const scopes = await Promise.all(kinds.map((kind) => scopeOf(parseKindSelector(kind))));
  const clusterWide = kinds.filter((_, i) => scopes[i] === 'cluster');
  const refuse = (field: string, reason: string): void => site.at('cloneList', field).refuse(`Forbidden: ${reason}`);
  if (namespaced) {
    for (const kind of clusterWide) refuse('kinds', `the source in cloneList must be a namespaced resource: ${kind}`);
  }
  if (scopes.includes('namespaced')) {
    if (clusterWide.length > 0) refuse('kinds', 'mixed scope of target resources is forbidden');
    if (!namespace) refuse('namespace', 'namespace is required for namespaced target resources');
    if (!pattern.namespace)
      site.at('namespace').refuse('Forbidden: target namespace must be set for a namespaced resource');
  } else if (clusterWide.length > 0 && namespace && !namespaced) {
    refuse('namespace', 'namespace is forbidden for cluster-wide target resources');
  }
}

async function checkOutput(pattern: GeneratePattern, { scopeOf, namespaced }: Checker, site: Site): Promise<void> {
  const { apiVersion, kind, namespace, clone } = pattern;
  const [selector] = fixedKinds(pattern);
  const scope = selector && (await scopeOf(selector));
  const refuse = (reason: string): void => site.at('namespace').refuse(`Forbidden: ${reason}`);
  if (scope === 'cluster') {
    if (namespaced)
      refuse(`target resource scope mismatched: the target must be a namespaced resource: ${apiVersion}/${kind}`);
    if (namespace) refuse('target namespace must not be set for a cluster-wide resource');
  } else if (scope === 'namespaced') {
    if (!namespace) refuse('target namespace must be set for a namespaced resource');
    if (clone && !clone.namespace) {
      site.at('clone', 'namespace').refuse('Forbidden: source namespace must be set for a namespaced resource');
    }
  }
}

async function checkConfinedKinds(rule: RuleSpec, { scopeOf }: Checker, site: Site): Promise<void> {
  const matched = (['match', 'exclude'] as const).flatMap((side) =>
    filtersOf(rule[side]).flatMap(({ filter, at }) =>
      (filter.resources?.kinds ?? []).map((kind, i) => ({
        kind,
        selector: parseKindSelector(kind),
        own: site.at(side, ...at, 'resources', 'kinds', i),
      })),
    ),
  );
  const targets = (rule.mutate?.targets ?? []).map(({ apiVersion = '', kind = '' }, i) => ({
    kind,
    selector: kindSelectorOf(apiVersion, kind),
    own: site.at('mutate', 'targets', i, 'kind'),
  }));
  for (const { kind, selector, own } of [...matched, ...targets]) {
    if ((await scopeOf(selector)) !== 'cluster') continue;
    own.refuse(`Forbidden: Cluster wide resource '${kind}' not allowed in namespaced policy`);
  }
}

/** A scan lists objects, and cannot list a subresource. */
async function checkScannable(rule: RuleSpec, discovery: Discovery, site: Site): Promise<void> {
  for (const side of ['match', 'exclude'] as const) {
    for (const kind of kindsOf(rule[side])) {
      const selector = parseKindSelector(kind);
      if (selector.subresource === '') continue;
      const served = await discovery.resolveKinds({ ...selector, subresource: '' });
      if (served.length > 0) site.at(side).refuse(`background scan enabled with subresource ${kind}`);
    }
  }
}

/** The checks that need discovery. A kind that is not served passes, since its CRD may come later. */
export async function checkPolicyScopes(raw: KubeObject, discovery: Discovery): Promise<PolicyProblem[]> {
  const read = readPolicy(raw);
  if (!read.ok) return [];
  const problems: PolicyProblem[] = [];
  const checker: Checker = {
    scopeOf: (selector) => discoverScope(selector, discovery),
    namespaced: homeOf(read.value) !== undefined,
  };
  for (const [i, rule] of (read.value.spec.rules ?? []).entries()) {
    const site = Site.root('spec.rules', problems).at(i);
    if (checker.namespaced) await checkConfinedKinds(rule, checker, site);
    if (rule.validate && read.value.spec.background) await checkScannable(rule, discovery, site);
    for (const { pattern, at } of rule.generate ? patternsOf(rule.generate) : []) {
      await (pattern.cloneList ? checkCloneList : checkOutput)(pattern, checker, site.at('generate', ...at));
    }
  }
  return problems;
}
