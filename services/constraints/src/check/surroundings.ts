import { kindKey, objectKey, refOf, type KubeObject } from '@reeve/api';
import type { KubeClient, Query } from '@reeve/kube';
import { withoutManagedFields } from '@reeve/lookups';
import { canBeName } from './fields.ts';

/** Kinds that bear on how later objects are admitted. */
const BEARING = new Set([
  'Namespace',
  'LimitRange',
  'ResourceQuota',
  'ServiceAccount',
  'PriorityClass.scheduling.k8s.io',
]);

/** The cluster as one check finds it, read once, with the manifest's earlier objects laid over it. */
export class Surroundings {
  readonly #kube: KubeClient;
  readonly #read = new Map<string, Promise<KubeObject[]>>();
  readonly #declared = new Map<string, KubeObject>();

  constructor(kube: KubeClient) {
    this.#kube = kube;
  }

  declare(object: KubeObject): void {
    if (BEARING.has(kindKey(object))) this.#declared.set(objectKey(refOf(object)), object);
  }

  async get(kind: 'Namespace' | 'ServiceAccount', name: string, namespace?: string): Promise<KubeObject | undefined> {
    if (!canBeName(name)) return undefined;
    const ref = { apiVersion: 'v1', kind, namespace, name };
    const declared = this.#declared.get(objectKey(ref));
    return declared ?? (await this.#once(ref, async () => [(await this.#kube.get(ref)) ?? []].flat()))[0];
  }

  async list(query: Query): Promise<KubeObject[]> {
    const stored = await this.#once(query, () => this.#kube.list(query));
    const found = new Map(stored.map((object) => [objectKey(refOf(object)), object]));
    for (const [key, object] of this.#declared) {
      if (object.kind === query.kind && object.metadata.namespace === query.namespace)
        found.set(key, { ...object, status: found.get(key)?.status });
    }
    return [...found.values()];
  }

  #once(question: object, read: () => Promise<KubeObject[]>): Promise<KubeObject[]> {
    const key = JSON.stringify(question);
    const answer = this.#read.get(key) ?? read().then((objects) => objects.map(withoutManagedFields));
    this.#read.set(key, answer);
    return answer;
  }
}
