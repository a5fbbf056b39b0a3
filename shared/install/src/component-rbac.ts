import type { KubeObject } from '@reeve/api';
import type { JsonObject } from '@reeve/json';
import type { InstallNames } from './names.ts';
import type { Permissions } from './permissions.ts';

export const RBAC = 'rbac.authorization.k8s.io';

/** Makes the RBAC objects of one component of an installation, with its labels. */
export class ComponentRbac {
  readonly labels: Record<string, string>;
  readonly #namespace: string;
  readonly #account: string;

  constructor({ install, namespace }: InstallNames, component: string, account: string) {
    this.#namespace = namespace;
    this.#account = account;
    this.labels = {
      'app.kubernetes.io/component': component,
      'app.kubernetes.io/instance': install,
      'app.kubernetes.io/part-of': install,
    };
  }

  serviceAccount(): KubeObject {
    const metadata = { name: this.#account, namespace: this.#namespace, labels: this.labels };
    return { apiVersion: 'v1', kind: 'ServiceAccount', metadata };
  }

  /** A Role or RoleBinding is put in the installation's namespace. */
  object(kind: string, name: string, body: JsonObject, labels = this.labels): KubeObject {
    const scope = kind.startsWith('Cluster') ? {} : { namespace: this.#namespace };
    return { apiVersion: `${RBAC}/v1`, kind, metadata: { labels, name, ...scope }, ...body };
  }

  /** Gives a role to the component's ServiceAccount. */
  binding(kind: 'Role' | 'ClusterRole', role: string, name = role): KubeObject {
    return this.object(`${kind}Binding`, name, {
      roleRef: { apiGroup: RBAC, kind, name: role },
      subjects: [{ kind: 'ServiceAccount', name: this.#account, namespace: this.#namespace }],
    });
  }

  /** The ServiceAccount, with a ClusterRole and a Role of this name bound to it. */
  accountWith(role: string, { cluster, own }: Permissions): KubeObject[] {
    return [
      this.serviceAccount(),
      this.object('ClusterRole', role, { rules: cluster }),
      this.binding('ClusterRole', role),
      this.object('Role', role, { rules: own }),
      this.binding('Role', role),
    ];
  }
}
