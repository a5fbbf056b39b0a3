import type { Rehearsal, Stage } from '@reeve/background';
import { LiveConfiguration } from '@reeve/configuration';
import { secretsIn } from '@reeve/images';
import type { InstallNames } from '@reeve/install';
import { KindNotServedError, type KubeClient, type Query, type WatchSink } from '@reeve/kube';
import { PolicyCache, RuleLedger, type ExceptionSettings } from '@reeve/policies';
import { http } from '../offline/outbound-calls.ts';
import { openRegistries } from '../offline/registries.ts';

/** What a watch would deliver at its start. A kind without a CRD has no objects. */
async function fill({ query, sink }: { query: Query; sink: WatchSink }, kube: KubeClient): Promise<void> {
  sink.beginList();
  try {
    for (const object of await kube.list(query)) sink.put(object);
  } catch (error) {
    if (!(error instanceof KindNotServedError)) throw error;
  }
  sink.endList();
}

/** Reads, through the rehearsal, all that a service keeps in view. */
export async function setStage(
  kube: Rehearsal,
  names: InstallNames,
  settings: ExceptionSettings,
  remark: Stage['remark'],
): Promise<Stage> {
  const policies = new PolicyCache(settings);
  const configuration = new LiveConfiguration(names);
  const ledger = new RuleLedger(names.namespace, names.ruleLedger);
  await Promise.all([...policies.sources, configuration, ledger].map((source) => fill(source, kube)));
  const images = openRegistries(false, secretsIn(kube, names.namespace));
  return { kube, policies, configuration, ledger, exemptNamespaces: names.exemptNamespaces, http, images, remark };
}
