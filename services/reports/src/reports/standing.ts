import type { ObjectMeta } from '@reeve/api';
import type { Lookups, RuleInput } from '@reeve/engine';
import { hasStatus, KindNotServedError, type KubeClient } from '@reeve/kube';
import { inputOf } from '@reeve/lookups';
import { exceptsTargets } from '@reeve/policies';
import type { Subject } from '@reeve/reports';
import type { Catalogue, Origin } from '../catalogue.ts';

/** A rule that depends on who asked is given the benefit of the doubt. So is one that reports on its targets. */
async function stillMatches({ rules }: Origin, input: RuleInput, lookups: Lookups): Promise<boolean> {
  for (const rule of rules) {
    const { matcher } = rule;
    if (exceptsTargets(rule) || matcher.readsUser) return true;
    for (const subresource of new Set(matcher.kinds.map((kind) => kind.subresource.replaceAll('*', '')))) {
      for (const operation of ['CREATE', 'UPDATE'] as const) {
        const asked = { ...input, resource: { ...input.resource, subresource }, request: { operation } };
        if (await matcher.matches(asked, lookups)) return true;
      }
    }
  }
  return false;
}

/** `undefined` when it or its kind is gone, or it may not be read. */
export function metadataIfAllowed(kube: KubeClient, subject: Subject): Promise<ObjectMeta | undefined> {
  return kube.metadataOf(subject).catch((error: unknown) => {
    if (hasStatus(error, 403) || error instanceof KindNotServedError) return undefined;
    throw error;
  });
}

/**
 * Of the results that admission and the workers gave, the keys of those whose rule has gone or no longer matches. The
 * resource is read only when a match has been edited. `heard` has each key with the fingerprint that its match had.
 */
export async function lapsedKeys(
  subject: Subject,
  heard: readonly [string, string][],
  { catalogue, kube, lookups }: { catalogue: Catalogue; kube: KubeClient; lookups: () => Lookups },
): Promise<Set<string>> {
  const lapsed = new Set<string>();
  let reading: Promise<ObjectMeta | undefined> | undefined;
  for (const [key, fingerprint] of heard) {
    const origin = catalogue.originOf(key);
    if (!origin) lapsed.add(key);
    if (!origin || origin.fingerprint === fingerprint) continue;
    const metadata = await (reading ??= metadataIfAllowed(kube, subject));
    if (!metadata) continue;
    const { apiVersion, kind } = subject;
    const input = inputOf({ apiVersion, kind, metadata }, await kube.discovery.resolve(subject));
    if (!(await stillMatches(origin, input, lookups()))) lapsed.add(key);
  }
  return lapsed;
}
