import { duration, integer, text, type Runtime, type SettingSpecs, type SettingsOf } from '@reeve/runtime';
import { KubeClient } from './client.ts';
import { Connection, type ClusterAccess, type Identity } from './connection.ts';
import { Discovery } from './discovery.ts';
import { Transport, type TransportOptions } from './transport.ts';

export const kubeSettings = {
  kubeconfig: text('file', "Kubeconfig to use; KUBECONFIG, ~/.kube/config or the Pod's ServiceAccount if left out"),
  kubeQps: integer(1_000, [1, 1_000_000], "API requests a second. Each of a worker's three lanes has this budget"),
  kubeBurst: integer(1_000, [1, 1_000_000], 'API requests that may be sent at once after a quiet time'),
  watchSilence: duration('40s', 'A watch that is silent for this long is opened again'),
  leaseDuration: duration('10s', 'How long after its last renewal a worker or a leader counts as dead'),
} satisfies SettingSpecs;

export interface OpenCluster {
  kube: KubeClient;
  /** The namespace of the kubeconfig's context. */
  namespace: string;
  identity(): Promise<Identity>;
  close(): void;
}

export function openCluster(access: ClusterAccess, options: Partial<TransportOptions> = {}): OpenCluster {
  const connection = new Connection(access);
  const transport = new Transport(connection, { qps: 1e6, burst: 1e6, userAgent: 'reeve', ...options });
  const kube = new KubeClient(transport, new Discovery(transport.withOwnBudget()));
  return {
    kube,
    namespace: connection.namespace,
    identity: () => connection.identity(),
    close: () => connection.close(),
  };
}

/** A service's client: counted in its metrics, and closed when it stops. */
export function connectKube(settings: SettingsOf<typeof kubeSettings>, { metrics, lifetime }: Runtime): KubeClient {
  const requests = metrics.counter('kube_requests_total', 'Requests to the API server', ['method', 'code']);
  const cluster = openCluster(settings, {
    qps: settings.kubeQps,
    burst: settings.kubeBurst,
    onResponse: (method, code) => requests.inc({ method, code }),
  });
  lifetime.onEnd(() => cluster.close());
  return cluster.kube;
}
