import { Mirror } from '@reeve/kube';
import { describeProblems, POLICY_KINDS, PolicyCache, type ExceptionSettings, type PolicyFeed } from '@reeve/policies';
import type { Runtime } from '@reeve/runtime';
import type { Watcher } from './watcher.ts';

const DEFINITIONS = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition', metadataOnly: true };

/** Watches each kind while its CRD exists. A kind without one counts as listed, and empty. */
export function feedWhileDefined(feeds: readonly PolicyFeed[], watch: Watcher, signal: AbortSignal): void {
  const running = new Map<PolicyFeed, { uid: string | undefined; stop: AbortController }>();
  const align = (): void => {
    for (const feed of definitions.synced ? feeds : []) {
      const uid = definitions.get({ name: feed.definition });
      const before = running.get(feed);
      if (before && before.uid === uid) continue;
      before?.stop.abort();
      const stop = new AbortController();
      running.set(feed, { uid, stop });
      if (uid === undefined) {
        feed.sink.beginList();
        feed.sink.endList();
      } else watch(feed.query, feed.sink, { signal: AbortSignal.any([signal, stop.signal]) });
    }
  };
  const definitions = new Mirror<string>({
    project: ({ metadata }) => metadata.uid ?? '',
    onChange: align,
    onListed: align,
  });
  watch(DEFINITIONS, definitions, { signal });
}

/** Resolves with a service's policy cache once every policy is loaded. The service is not ready before. */
export async function watchPolicies(
  watch: Watcher,
  runtime: Runtime,
  settings: Partial<ExceptionSettings>,
  kinds = POLICY_KINDS,
): Promise<PolicyCache> {
  const { signal } = runtime.lifetime;
  const policies = new PolicyCache(settings, kinds);
  runtime.requireForReadiness('policies', () => policies.synced);
  policies.subscribeToExceptions((current) => {
    if (!current || current.compiled) return;
    const { name: exception, problems } = current;
    runtime.log.warn({ exception, problem: describeProblems(problems) }, 'a PolicyException cannot be used');
  }, signal);
  feedWhileDefined(policies.sources, watch, signal);
  await policies.changed.until(() => policies.synced, signal);
  return policies;
}
