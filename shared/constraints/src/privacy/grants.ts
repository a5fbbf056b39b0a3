import { REEVE_GROUP, splitApiVersion, type KubeObject } from '@reeve/api';
import { REVIEW_LIFE_MS, type CallerReviews, type User } from '@reeve/callers';
import type { Access, KubeClient } from '@reeve/kube';
import { Slots } from '@reeve/runtime';
import { LRUCache } from 'lru-cache';
import * as z from 'zod';
import type { Source } from '../constraint.ts';

const RBAC = 'rbac.authorization.k8s.io';
const CONCURRENT_REVIEWS = 16;
/** Someone who has just been given access is likely to try again at once. */
const REFUSAL_LIFE_MS = 2_000;

/** Any of these makes a user one of a namespace's developers. */
const MEMBERSHIP = [
  { verb: 'list', group: '', resource: 'pods' },
  { verb: 'get', group: REEVE_GROUP, resource: 'constraintreports' },
  { verb: 'list', group: 'apps', resource: 'deployments' },
  { verb: 'create', group: 'apps', resource: 'deployments' },
  { verb: 'create', group: '', resource: 'pods' },
];

const bindingSchema = z.object({
  metadata: z.object({ namespace: z.string().optional() }),
  roleRef: z.object({ name: z.string() }),
  subjects: z.array(z.object({ kind: z.string(), name: z.string(), namespace: z.string().optional() })).nullish(),
});
type Binding = z.infer<typeof bindingSchema>;
type BindingKind = 'RoleBinding' | 'ClusterRoleBinding';

function binds({ metadata, subjects }: Binding, { username, groups }: User): boolean {
  return (subjects ?? []).some(({ kind, name, namespace = metadata.namespace }) => {
    if (kind === 'Group') return groups.includes(name);
    return username === (kind === 'User' ? name : `system:serviceaccount:${namespace}:${name}`);
  });
}

const homeOf = ({ username }: User): string | undefined => /^system:serviceaccount:([^:]+):/.exec(username)?.[1];

/** What RBAC lets a user do, as far as privacy depends on it. Answers are remembered for some seconds. */
export class Grants {
  readonly #answers: LRUCache<string, boolean, { user: User; access: Access }>;
  readonly #bindings: LRUCache<BindingKind, Binding[]>;

  constructor(reviews: Pick<CallerReviews, 'may'>, kube: Pick<KubeClient, 'pages'>) {
    const slots = new Slots(CONCURRENT_REVIEWS);
    this.#answers = new LRUCache({
      max: 10_000,
      ttl: REVIEW_LIFE_MS,
      ignoreFetchAbort: true,
      async fetchMethod(_question, _stale, { context: { user, access }, options }) {
        const allowed = await slots.run(() => reviews.may(user, access));
        options.ttl = allowed ? REVIEW_LIFE_MS : REFUSAL_LIFE_MS;
        return allowed;
      },
    });
    this.#bindings = new LRUCache({
      max: 2,
      ttl: REFUSAL_LIFE_MS,
      ttlAutopurge: true,
      ignoreFetchAbort: true,
      async fetchMethod(kind) {
        const bindings: Binding[] = [];
        const read = (object: KubeObject): Binding => bindingSchema.parse(object);
        for await (const { items } of kube.pages({ apiVersion: `${RBAC}/v1`, kind })) bindings.push(...items.map(read));
        return bindings;
      },
    });
  }

  may(user: User, access: Access): Promise<boolean> {
    return this.#answers.forceFetch(JSON.stringify([user, access]), { context: { user, access } });
  }

  /** Without a namespace, in all of them. */
  async belongs(user: User, namespace?: string): Promise<boolean> {
    if (namespace !== undefined && homeOf(user) === namespace) return true;
    if (namespace !== undefined && (await this.may(user, { verb: 'list', group: '', resource: 'pods' }))) return true;
    for (const access of MEMBERSHIP) if (await this.may(user, { ...access, namespace })) return true;
    return false;
  }

  /** A namespace's ServiceAccounts count, and so does whoever may give others access to it. */
  async administers(user: User, namespace?: string): Promise<boolean> {
    if (namespace !== undefined && homeOf(user) === namespace) return true;
    return this.may(user, { verb: 'create', group: RBAC, resource: 'rolebindings', namespace });
  }

  async isPlatformAdmin(user: User, roles: readonly string[]): Promise<boolean> {
    if (await this.may(user, { verb: '*', group: '*', resource: '*' })) return true;
    if (roles.length === 0) return false;
    const bindings = await this.#bindings.forceFetch('ClusterRoleBinding');
    return bindings.some((binding) => roles.includes(binding.roleRef.name) && binds(binding, user));
  }

  /** `byName` also looks for a grant of this one object, at the cost of a review for each object. */
  async reads(user: User, source: Source, byName: boolean): Promise<boolean> {
    const access = { verb: 'get', group: splitApiVersion(source.apiVersion).group, resource: source.resource };
    // The API server takes a request for a Namespace to be in that namespace.
    const namespace = source.apiVersion === 'v1' && source.kind === 'Namespace' ? source.name : source.namespace;
    return (
      (await this.may(user, access)) ||
      (namespace !== undefined && (await this.may(user, { ...access, namespace }))) ||
      (byName && (await this.may(user, { ...access, namespace, name: source.name })))
    );
  }

  /** The namespaces that are worth a review: a cluster can have ten thousand, of which a user belongs in one. */
  async namespacesThatKnow(user: User): Promise<Set<string>> {
    const bindings = (await this.#bindings.forceFetch('RoleBinding')).filter((binding) => binds(binding, user));
    const namespaces = [homeOf(user), ...bindings.map(({ metadata }) => metadata.namespace)];
    return new Set(namespaces.filter((namespace) => namespace !== undefined));
  }
}
