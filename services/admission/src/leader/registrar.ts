import { refOf, type KubeObject } from '@reeve/api';
import type { CompiledPolicy } from '@reeve/engine';
import { webhookOwnerRef } from '@reeve/install';
import { jsonEquals } from '@reeve/json';
import { Mirror, type KubeClient } from '@reeve/kube';
import type { Watcher } from '@reeve/machines';
import { describeProblems, reviseLedger, type PolicyCache, type RuleLedger, type StoredPolicy } from '@reeve/policies';
import { messageOf, pause, repeat, Wakeup, type Logger } from '@reeve/runtime';
import { writeReadiness } from './policy-status.ts';
import {
  policyWebhookConfiguration,
  resourceWebhookConfiguration,
  WEBHOOK_CONFIGURATION,
  type Registration,
} from './webhook-configurations.ts';
import { interestsOf, type Interest } from './webhook-rules.ts';

export interface RegistrarOptions extends Registration {
  kube: KubeClient;
  watch: Watcher;
  policies: PolicyCache;
  ledger: RuleLedger;
  log: Logger;
}

/** The API server learns of a webhook configuration through a watch of its own, and offers no way to ask whether it has. */
const PROPAGATION_MS = 100;
/** Discovery follows a CRD a moment later, and aggregated APIs come and go with no CRD at all. */
const DISCOVERY_LAG_MS = 1_000;
const RESYNC_MS = 60_000;

/** The admission leader's work: the webhook configurations, the rule ledger and each policy's readiness, in that order. */
export class Registrar {
  readonly #options: RegistrarOptions;
  readonly #signal: AbortSignal;
  readonly #wakeup = new Wakeup();
  #due = true;
  #kindsChanged = false;

  constructor(options: RegistrarOptions, signal: AbortSignal) {
    this.#options = options;
    this.#signal = signal;
  }

  /** Runs until the signal aborts. Never rejects. */
  async run(): Promise<void> {
    const { watch, policies, names, log } = this.#options;
    const signal = this.#signal;
    const mirror = (onChange: () => void): Mirror<string | undefined> =>
      new Mirror({ project: ({ metadata }) => metadata.resourceVersion, onChange });
    policies.subscribe(() => this.#wake(), signal);
    const configurations = Object.values(names.webhookConfigurations).map((name) => ({
      ...WEBHOOK_CONFIGURATION,
      name,
    }));
    for (const ref of [...configurations, webhookOwnerRef(names)]) {
      watch(
        { ...ref, metadataOnly: true },
        mirror(() => this.#wake()),
        { signal },
      );
    }
    const definitions = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition', metadataOnly: true };
    const noticeKinds = (): void => {
      this.#kindsChanged = true;
      this.#wake();
    };
    watch(
      definitions,
      mirror(() => {
        noticeKinds();
        void pause(DISCOVERY_LAG_MS, signal).then(noticeKinds);
      }),
      { signal },
    );
    const resync = setInterval(noticeKinds, RESYNC_MS);

    const onError = (error: unknown): void => {
      this.#due = true;
      log.warn({ problem: messageOf(error) }, 'could not register the webhooks, and will try again');
    };
    await repeat(() => this.#wakeup.until(() => this.#due, signal).then(() => this.#round()), 0, { signal, onError });
    clearInterval(resync);
  }

  #wake(): void {
    this.#due = true;
    this.#wakeup.notify();
  }

  async #round(): Promise<void> {
    const { kube, ledger } = this.#options;
    if (this.#kindsChanged) kube.discovery.forget();
    this.#due = this.#kindsChanged = false;
    const policies = this.#options.policies.all();
    const interests = new Map<CompiledPolicy, Interest[]>();
    const obstacles = await Promise.all(policies.map((policy) => this.#examine(policy, interests)));

    const configurations = [
      policyWebhookConfiguration(this.#options),
      resourceWebhookConfiguration(interests, this.#options),
    ];
    let wrote = false;
    for (const wanted of configurations) wrote = (await this.#register(wanted)) || wrote;

    const stored = await kube.get(ledger.ref);
    const { data, effectiveAt } = reviseLedger(stored, policies, Date.now());
    const { apiVersion, kind, ...metadata } = ledger.ref;
    wrote = (await this.#store(stored, { apiVersion, kind, metadata, data }, 'data')) || wrote;
    if (wrote) await pause(PROPAGATION_MS, this.#signal);

    const waits = policies.map(({ key }) => (effectiveAt.get(key) ?? 0) - Date.now());
    const soonest = Math.min(...waits.filter((ms) => ms > 0));
    if (soonest < Infinity) void pause(Math.min(soonest + 1, RESYNC_MS), this.#signal).then(() => this.#wake());
    for (const [index, policy] of policies.entries()) {
      if ((waits[index] ?? 0) <= 0) await writeReadiness(kube, policy, obstacles[index]);
    }
  }

  /** Adds the policy's interests, and says what keeps it from being enforced. */
  async #examine(
    { compiled, problems, ref }: StoredPolicy,
    interests: Map<CompiledPolicy, Interest[]>,
  ): Promise<string | undefined> {
    if (!compiled) return describeProblems(problems);
    if (!compiled.admission) return undefined;
    if (this.#options.names.exemptNamespaces.includes(ref.namespace ?? ''))
      return `the webhooks do not cover the namespace ${ref.namespace}`;
    const byRule = await Promise.all(compiled.rules.map((rule) => interestsOf(rule, this.#options.kube.discovery)));
    interests.set(compiled, byRule.flat());
    const idle = compiled.rules.find((_, index) => byRule[index]?.length === 0);
    return idle && `rule ${idle.name} matches no kind that the cluster serves`;
  }

  /**
   * Uninstalling deletes the owner and then the configurations. They are read in the opposite order, so a configuration
   * that it deleted is never put back.
   */
  async #register(wanted: KubeObject): Promise<boolean> {
    const { kube, names } = this.#options;
    const stored = await kube.get(refOf(wanted));
    if (stored) return this.#store(stored, wanted, 'webhooks');
    const ref = webhookOwnerRef(names);
    const owner = await kube.metadataOf(ref);
    if (!owner?.uid || owner.deletionTimestamp) {
      throw new Error(`the ClusterRole ${ref.name} is gone, which means that Reeve is being uninstalled`);
    }
    await kube.create({ ...wanted, metadata: { ...wanted.metadata, ownerReferences: [{ ...ref, uid: owner.uid }] } });
    return true;
  }

  /** Makes one field of an object as wanted. True if that took a write. */
  async #store(stored: KubeObject | undefined, wanted: KubeObject, field: string): Promise<boolean> {
    const { kube } = this.#options;
    if (stored && jsonEquals(stored[field], wanted[field])) return false;
    await (stored ? kube.update({ ...stored, [field]: wanted[field] }) : kube.create(wanted));
    return true;
  }
}
