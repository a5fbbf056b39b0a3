import type { KubeObject, UserInfo } from '@reeve/api';
import type { Eventually } from '@reeve/engine';
import { Mirror } from '@reeve/kube';
import type { Follow } from '@reeve/lookups';
import { Wakeup } from '@reeve/runtime';
import * as z from 'zod';

/** A role is `NAMESPACE:NAME`. */
export type Roles = { roles: string[]; clusterRoles: string[] };

interface Binding {
  namespace: string | undefined;
  role: { kind: string; name: string };
  /** `User NAME` or `Group NAME`. */
  subjects: string[];
}

const bindingSchema = z.object({
  roleRef: z.object({ kind: z.string(), name: z.string() }),
  subjects: z.array(z.object({ kind: z.string(), name: z.string(), namespace: z.string().optional() })).nullish(),
});

function toBinding(object: KubeObject): Binding {
  const { roleRef, subjects } = bindingSchema.parse(object);
  const own = object.metadata.namespace;
  const keys = subjects?.map(({ kind, name, namespace }) =>
    kind === 'ServiceAccount' ? `User system:serviceaccount:${namespace || own}:${name}` : `${kind} ${name}`,
  );
  return { namespace: own, role: roleRef, subjects: keys ?? [] };
}

/** Which roles are bound to whom. The bindings are watched from the first time that anyone asks. */
export class RoleBindings {
  readonly #follow: Follow;
  readonly #bySubject = new Map<string, Set<Binding>>();
  readonly #listed = new Wakeup();
  #mirrors: Mirror<Binding>[] | undefined;

  constructor(follow: Follow) {
    this.#follow = follow;
  }

  /** A ClusterRole that a RoleBinding grants counts only in that binding's namespace. */
  rolesOf(user: UserInfo, namespace: string, withinMs: number): Eventually<Roles> {
    const mirrors = (this.#mirrors ??= ['RoleBinding', 'ClusterRoleBinding'].map((kind) => this.#start(kind)));
    const isLoaded = (): boolean => mirrors.every(({ synced }) => synced);
    if (isLoaded()) return this.#find(user, namespace);
    return this.#listed.until(isLoaded, AbortSignal.timeout(Math.ceil(withinMs))).then(
      () => this.#find(user, namespace),
      () => Promise.reject(new Error('the role bindings were not loaded in time')),
    );
  }

  #find({ username, groups = [] }: UserInfo, namespace: string): Roles {
    const [roles, clusterRoles] = [new Set<string>(), new Set<string>()];
    for (const subject of [`User ${username}`, ...groups.map((group) => `Group ${group}`)]) {
      for (const { role, namespace: own } of this.#bySubject.get(subject) ?? []) {
        if (role.kind === 'Role') roles.add(`${own}:${role.name}`);
        else if (!own || own === namespace) clusterRoles.add(role.name);
      }
    }
    return { roles: [...roles].sort(), clusterRoles: [...clusterRoles].sort() };
  }

  #start(kind: string): Mirror<Binding> {
    const mirror = new Mirror<Binding>({
      project: toBinding,
      onChange: (_, current, previous) => {
        if (previous) this.#remove(previous);
        if (current) this.#add(current);
      },
      onListed: () => this.#listed.notify(),
    });
    this.#follow({ apiVersion: 'rbac.authorization.k8s.io/v1', kind }, mirror);
    return mirror;
  }

  #add(binding: Binding): void {
    for (const subject of binding.subjects) {
      this.#bySubject.set(subject, (this.#bySubject.get(subject) ?? new Set()).add(binding));
    }
  }

  #remove(binding: Binding): void {
    for (const subject of binding.subjects) {
      const bindings = this.#bySubject.get(subject);
      if (bindings?.delete(binding) && bindings.size === 0) this.#bySubject.delete(subject);
    }
  }
}
