import { kindKey, type KubeObject } from '@reeve/api';
import type { CompiledPolicy, Lookups } from '@reeve/engine';
import { secretsIn } from '@reeve/images';
import { openCluster, type ApiResource, type KubeClient } from '@reeve/kube';
import { liveLookups, servedKinds, withoutManagedFields } from '@reeve/lookups';
import { InputError, type Outside } from '@reeve/offline';
import { messageOf } from '@reeve/runtime';
import type { ApplyFlags } from './apply-command.ts';
import { warn } from './bad-input.ts';
import { openRegistries } from './registries.ts';

/** `names`, if there are any, are the only resources to take. */
type Choice = Pick<ApplyFlags, 'namespace' | 'clusterWideResources'> & { names: string[] };

function isChosen({ namespaced, verbs }: ApiResource, { namespace, clusterWideResources }: Choice): boolean {
  if (!verbs.includes('list')) return false;
  return namespaced ? Boolean(namespace) || !clusterWideResources : !namespace || Boolean(clusterWideResources);
}

async function listMatched(
  kube: KubeClient,
  policies: readonly CompiledPolicy[],
  choice: Choice,
): Promise<KubeObject[]> {
  const selectors = policies
    .flatMap(({ rules }) => rules.flatMap(({ matcher }) => matcher.kinds))
    .filter(({ subresource }) => subresource === '' || subresource === '*');
  const served = await Promise.all(selectors.map((selector) => servedKinds(kube.discovery, selector)));
  const kinds = new Map(served.flat().map((kind) => [kindKey(kind), kind]));
  const objects: KubeObject[][] = [];
  for (const { apiVersion, kind } of [...kinds.values()].filter((each) => isChosen(each, choice))) {
    try {
      objects.push(await kube.list({ apiVersion, kind, namespace: choice.namespace }));
    } catch (error) {
      // A policy on every kind should not need the right to list every kind.
      if (!selectors.some((selector) => selector.kind === '*' && (selector.plural ?? '*') === '*')) throw error;
      warn(`passed over ${kind}: ${messageOf(error)}`);
    }
  }
  return objects.flat().map(withoutManagedFields);
}

function named(objects: KubeObject[], names: string[]): KubeObject[] {
  const missing = names.find((name) => !objects.some(({ metadata }) => metadata.name === name));
  if (missing !== undefined) throw new InputError(`${missing} is no file, and was not found in cluster`);
  return objects.filter(({ metadata }) => names.length === 0 || names.includes(metadata.name ?? ''));
}

/** The cluster of the kubeconfig, only ever read. With `choice` left out, none of its resources is judged. */
export function openLiveCluster(
  flags: ApplyFlags,
  http: Lookups['http'],
  choice: Choice | undefined,
): NonNullable<Outside['cluster']> & { close(): void } {
  const cluster = openCluster({ kubeconfig: flags.kubeconfig, context: flags.context });
  const { kube } = cluster;
  const images = openRegistries(flags.registry ?? false, secretsIn(kube, process.env.REEVE_NAMESPACE ?? 'reeve'));
  const lookups = liveLookups({ kube, http, images });
  return {
    world: {
      pluralOf: async (kind) => (await kube.discovery.resolve(kind)).plural,
      lookupsFor: () => lookups,
      withheld: { skips: flags.registry ? [] : ['imageRegistry'] },
    },
    resourcesFor: async (policies) => (choice ? named(await listMatched(kube, policies, choice), choice.names) : []),
    close: () => cluster.close(),
  };
}
