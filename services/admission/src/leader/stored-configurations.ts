import type { KubeObject, ObjectRef } from '@reeve/api';
import type { Configuration } from '@reeve/configuration';
import {
  SWITCH_ANNOTATION,
  webhookConfigurationRef,
  webhookOwnerRef,
  type ConfigurationRole,
  type InstallNames,
} from '@reeve/install';
import { jsonEquals } from '@reeve/json';
import { isNewerVersion, Mirror, type KubeClient, type Query } from '@reeve/kube';
import type { Webhook } from './webhooks.ts';

const MANAGED_BY = 'webhook.kyverno.io/managed-by';
export const API_VERSION = 'admissionregistration.k8s.io/v1';

export type Decoration = Pick<Configuration, 'webhookLabels' | 'webhookAnnotations'>;

/** A write's answer comes sooner than its echo, and than the echoes of the writes before it. */
function newer(object: KubeObject, previous: KubeObject | undefined): KubeObject {
  const isNews = isNewerVersion(object.metadata.resourceVersion ?? '', previous?.metadata.resourceVersion ?? '');
  return isNews || !previous ? object : previous;
}

/** The install's webhook configurations in the cluster. */
export class StoredConfigurations {
  /** To be watched. */
  readonly feeds: { query: Query; sink: Mirror<KubeObject> }[];
  readonly #kube: KubeClient;
  readonly #names: InstallNames;

  constructor(kube: KubeClient, names: InstallNames, onChange: () => void) {
    this.#kube = kube;
    this.#names = names;
    this.feeds = ['Validating', 'Mutating'].map((phase) => ({
      query: {
        apiVersion: API_VERSION,
        kind: `${phase}WebhookConfiguration`,
        selector: { matchLabels: { [MANAGED_BY]: names.install } },
      },
      sink: new Mirror({ project: newer, onChange }),
    }));
  }

  /** Makes one configuration hold these webhooks, or none while it is switched off. */
  async store(
    role: ConfigurationRole,
    webhooks: Webhook[],
    decoration: Decoration,
  ): Promise<{ wrote: boolean; isOff: boolean }> {
    const { install } = this.#names;
    const ref = webhookConfigurationRef(this.#names, role);
    const mirror = this.feeds.find(({ query }) => query.kind === ref.kind)?.sink;
    const stored = mirror?.get(ref) ?? (await this.#kube.get(ref));
    const isOff = stored?.metadata.annotations?.[SWITCH_ANNOTATION] === 'off';
    const labels = { ...decoration.webhookLabels, [MANAGED_BY]: install, 'app.kubernetes.io/part-of': install };
    const annotations = { ...decoration.webhookAnnotations, ...(isOff && { [SWITCH_ANNOTATION]: 'off' }) };
    const base = stored ?? (await this.#blank(ref));
    const wanted = {
      ...base,
      metadata: {
        ...base.metadata,
        labels,
        annotations: Object.keys(annotations).length > 0 ? annotations : undefined,
      },
      webhooks: isOff || webhooks.length === 0 ? undefined : webhooks,
    };
    if (jsonEquals(wanted, stored)) return { wrote: false, isOff };
    const written = await (stored ? this.#kube.update(wanted) : this.#kube.create(wanted));
    mirror?.put(written);
    return { wrote: written.metadata.resourceVersion !== stored?.metadata.resourceVersion, isOff };
  }

  /**
   * Uninstalling deletes the owner and then the configurations. They are read in the opposite order, so a configuration
   * that it deleted is never put back.
   */
  async #blank({ apiVersion, kind, name }: ObjectRef): Promise<KubeObject> {
    const ref = webhookOwnerRef(this.#names);
    const owner = await this.#kube.metadataOf(ref);
    if (!owner?.uid || owner.deletionTimestamp) {
      throw new Error(`the ClusterRole ${ref.name} is gone, which means that Reeve is being uninstalled`);
    }
    return { apiVersion, kind, metadata: { name, ownerReferences: [{ ...ref, uid: owner.uid }] } };
  }
}
