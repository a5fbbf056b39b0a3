import { REEVE_GROUP, type ConstraintProfileSpec } from '@reeve/api';
import type { ApiResource } from '@reeve/kube';
import type { Adapter, Reading } from './adapter.ts';
import { cilium } from './cilium.ts';
import { gatekeeper } from './gatekeeper.ts';
import { generic } from './generic.ts';
import { istio } from './istio.ts';
import { kyverno } from './kyverno.ts';
import { limitRange } from './limit-range.ts';
import { networkPolicy } from './network-policy.ts';
import { podSecurity } from './pod-security.ts';
import { resourceQuota } from './resource-quota.ts';
import { validatingAdmissionPolicy } from './validating-admission-policy.ts';
import { webhookConfiguration } from './webhook-configuration.ts';

export const ADAPTERS: readonly Adapter[] = [
  networkPolicy,
  resourceQuota,
  limitRange,
  webhookConfiguration,
  cilium,
  gatekeeper,
  kyverno,
  istio,
  podSecurity,
  validatingAdmissionPolicy,
  generic,
];

/** Set to "true" on a CRD whose objects are constraints. */
export const POLICY_ANNOTATION = `${REEVE_GROUP}/is-policy`;

export interface Clues {
  /** In the order of their names. */
  profiles: readonly ConstraintProfileSpec[];
  /** The names of the CRDs that are annotated as holding policies. */
  annotated: ReadonlySet<string>;
  groups: readonly string[];
  hints: readonly string[];
}

/** The other groups of policy engines also hold endpoints, routes and the like, so their kinds go by name. */
const POLICY_GROUPS = ['policy', 'policy.networking.k8s.io', 'security.istio.io'];
const HINTS = ['policy', 'policies', 'constraint', 'rule', 'quota', 'limit', 'authorization'];
/** Named after policies, and restricting nobody. */
const LOOKALIKES = /(reports|bindings|exceptions|statuses|templates|^prometheusrules|^vmrules)$/;
const KNOWN_WHOLLY = ['kyverno.io', 'policies.kyverno.io'];

/** As a CRD is named: `PLURAL.GROUP`. */
export const definitionName = ({ plural, group }: Pick<ApiResource, 'plural' | 'group'>): string =>
  group ? `${plural}.${group}` : plural;

function looksLikePolicy(resource: ApiResource, { annotated, groups, hints }: Clues): boolean {
  const { group, plural } = resource;
  const has = (hint: string): boolean => plural.includes(hint);
  if (
    annotated.has(definitionName(resource)) ||
    groups.includes(group) ||
    POLICY_GROUPS.includes(group) ||
    hints.some(has)
  )
    return true;
  return HINTS.some(has) && !LOOKALIKES.test(plural) && !KNOWN_WHOLLY.includes(group);
}

function readingOf(versions: readonly ApiResource[], clues: Clues): Reading | undefined {
  const [preferred] = versions;
  // Its reports are written in answer to the index, so indexing them would never end.
  if (!preferred || preferred.group === REEVE_GROUP) return undefined;
  const { group, plural } = preferred;
  const profiles = clues.profiles.filter(({ gvr }) => gvr.group === group && gvr.resource === plural);
  const profile = profiles.find(({ enabled }) => enabled);
  if (profiles.length > 0 && !profile) return undefined;
  const claimant = ADAPTERS.find(
    ({ claims }) => claims.includes(definitionName(preferred)) || claims.includes(`*.${group}`),
  );
  if (!profile && !claimant && !looksLikePolicy(preferred, clues)) return undefined;
  return {
    resource: versions.find(({ version }) => version === profile?.gvr.version) ?? preferred,
    adapter: ADAPTERS.find(({ name }) => name === profile?.adapter) ?? claimant ?? generic,
    profile,
  };
}

/** Which kinds hold constraints, and how each is read, by `definitionName`. `served` has the preferred versions first. */
export function planReadings(served: readonly ApiResource[], clues: Clues): Map<string, Reading> {
  const kinds = new Map<string, ApiResource[]>();
  for (const resource of served.filter(({ verbs }) => verbs.includes('list') && verbs.includes('watch'))) {
    const name = definitionName(resource);
    kinds.set(name, [...(kinds.get(name) ?? []), resource]);
  }
  const plan = new Map<string, Reading>();
  for (const [name, versions] of kinds) {
    const reading = readingOf(versions, clues);
    if (reading) plan.set(name, reading);
  }
  return plan;
}
