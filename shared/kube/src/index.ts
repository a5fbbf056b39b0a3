export { KubeClient, type Page, type Query, type Scope } from './client.ts';
export { Collection, type Following, type WatchSink } from './collection.ts';
export { connectKube, kubeSettings, openCluster, type OpenCluster } from './connect.ts';
export { loadConfig, type ClusterAccess, type Identity } from './connection.ts';
export { Discovery, onePerKind, type ApiResource } from './discovery.ts';
export { hasStatus, KindNotServedError, KubeError } from './errors.ts';
export { durationMsOf, holderOf, LEASE, leaseRef, swapLease } from './lease.ts';
export { LeaseLock } from './lease-lock.ts';
export { isNewerVersion, Mirror, mirrorKey } from './mirror.ts';
