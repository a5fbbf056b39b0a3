export type ProgramName =
  | 'etcd'
  | 'kube-apiserver'
  | 'kube-controller-manager'
  | 'kubectl'
  | 'nats-server'
  | 'nats'
  | 'helm'
  | 'promtool'
  | 'chainsaw'
  | 'jq'
  | 'cosign'
  | 'docker-registry';

/** The versions to install, where the source offers a choice. */
export const VERSIONS = {
  kubernetes: '1.34.3',
  etcd: '3.6.5',
  natsServer: '2.15.3',
  natsCli: '0.5.0',
  helm: '4.2.0',
  prometheus: '3.5.0',
  chainsaw: '0.2.12',
  cosign: '3.0.4',
};

/** Part of the cache's path. Raise it with any version above, so that a cached older program is not taken. */
export const CACHE_GENERATION = 1;

/** Distributions ship versions older than a stack can use. */
export const MINIMUM_VERSIONS: Partial<Record<ProgramName, string>> = { etcd: '3.4.0', 'nats-server': '2.9.10' };
