import {
  NOTIFICATION_POLICY,
  notificationPolicySpecSchema,
  REEVE_GROUP,
  type NotificationPolicySpec,
} from '@reeve/api';
import { Mirror } from '@reeve/kube';
import { Listeners } from '@reeve/runtime';

/** `spec` is absent when it cannot be read, which only another CRD than Reeve's would allow. */
export type NotificationPolicy = { name: string; spec: NotificationPolicySpec | undefined };

/** The cluster's NotificationPolicies. Feed it by watching `query` while the CRD `definition` exists. */
export class NotificationPolicies {
  readonly definition = `${NOTIFICATION_POLICY.plural}.${REEVE_GROUP}`;
  readonly query = { apiVersion: NOTIFICATION_POLICY.apiVersion, kind: NOTIFICATION_POLICY.kind };
  readonly sink: Mirror<NotificationPolicy>;
  readonly #listeners = new Listeners();
  #sorted: readonly NotificationPolicy[] = [];

  constructor(onListed?: () => void) {
    this.sink = new Mirror({
      project: ({ metadata, spec }) => ({
        name: metadata.name ?? '',
        spec: notificationPolicySpecSchema.safeParse(spec).data,
      }),
      onChange: () => {
        this.#sorted = [...this.sink.entries.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
        this.#listeners.tell();
      },
      onListed,
    });
  }

  /** By name. The first one's scopes hold for the whole cluster. */
  all(): readonly NotificationPolicy[] {
    return this.#sorted;
  }

  subscribe(listener: () => void, signal: AbortSignal): void {
    this.#listeners.add(listener, signal);
  }
}
