import { webhookOwnerRef, type ConfigurationRole } from '@reeve/install';
import { jsonEquals } from '@reeve/json';
import { Mirror } from '@reeve/kube';
import { isDeleting, reviseLedger, type StoredPolicy } from '@reeve/policies';
import { messageOf, pause, repeat, Wakeup, type Logger } from '@reeve/runtime';
import type { WebhookCertificates } from '@reeve/webhook-certificates';
import type { Replica } from '../endpoints.ts';
import { Examiner } from './examiner.ts';
import { Peers } from './peers.ts';
import { arrange, type Arrangement } from './room.ts';
import { StatusWriter } from './status-writer.ts';
import { StoredConfigurations } from './stored-configurations.ts';
import { Trials } from './trials.ts';
import { acceptedKeys, NO_KEYS } from './webhook-keys.ts';
import { checkWebhook, ttlWebhook, type Registration, type Webhook } from './webhooks.ts';

export interface Leader extends Replica {
  certificates: WebhookCertificates;
  ownLease: string;
  log: Logger;
}

/** The API server learns of a webhook configuration through a watch of its own, and offers no way to ask whether it has. */
const PROPAGATION_MS = 250;
/** Discovery follows a CRD a moment later, and aggregated APIs come and go with no CRD at all. */
const DISCOVERY_LAG_MS = 1_000;
const RESYNC_MS = 60_000;
const RETRY_MS = 5_000;
const SWITCHED_OFF = 'the webhooks are switched off: `reeve webhooks on` restores them';

/** The admission leader's work: the webhook configurations, the rule ledger and each policy's status, in that order. */
export class Registrar {
  readonly #leader: Leader;
  readonly #signal: AbortSignal;
  readonly #stored: StoredConfigurations;
  readonly #trials: Trials;
  readonly #examiner: Examiner;
  readonly #peers: Peers;
  readonly #statuses: StatusWriter;
  readonly #wakeup = new Wakeup();
  #keys = NO_KEYS;
  #due = true;
  #waitsForPeers = false;
  #alarm: NodeJS.Timeout | undefined;

  constructor(leader: Leader, signal: AbortSignal) {
    const { kube, names, settings } = leader;
    this.#leader = leader;
    this.#signal = signal;
    this.#stored = new StoredConfigurations(kube, names, this.#wake);
    this.#trials = new Trials(kube, names.install);
    this.#examiner = new Examiner({
      discovery: kube.discovery,
      settings,
      objectionTo: (webhook) => this.#trials.objectionTo(webhook),
    });
    this.#peers = new Peers(names.namespace, leader.ownLease, () => void (this.#waitsForPeers && this.#wake()));
    this.#statuses = new StatusWriter(leader);
  }

  /** Runs until the signal aborts. Never rejects. */
  async run(): Promise<void> {
    const { kube, log, settings } = this.#leader;
    const signal = this.#signal;
    this.#listen();
    const resync = setInterval(this.#noticeKinds, RESYNC_MS);
    const onError = (error: unknown): void => {
      this.#due = true;
      log.warn({ problem: messageOf(error) }, 'could not register the webhooks, and will try again');
    };
    await Promise.all([
      repeat(() => this.#wakeup.until(() => this.#due, signal).then(() => this.#round()), 0, { signal, onError }),
      repeat(() => this.#peers.removeLapsed(kube, performance.now()), settings.leaseDuration / 10, { signal, onError }),
    ]);
    clearInterval(resync);
    clearTimeout(this.#alarm);
  }

  readonly #wake = (): void => {
    this.#due = true;
    this.#wakeup.notify();
  };

  readonly #noticeKinds = (): void => {
    this.#examiner.forget();
    this.#wake();
  };

  #listen(): void {
    const { watch, policies, configuration, certificates, names } = this.#leader;
    const signal = this.#signal;
    const versions = (onChange: () => void): Mirror<string | undefined> =>
      new Mirror({ project: ({ metadata }) => metadata.resourceVersion, onChange });
    for (const source of [policies, configuration, certificates]) source.subscribe(this.#wake, signal);
    for (const { query, sink } of [...this.#stored.feeds, this.#peers]) watch(query, sink, { signal });
    watch({ ...webhookOwnerRef(names), metadataOnly: true }, versions(this.#wake), { signal });
    const definitions = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition', metadataOnly: true };
    const onDefinition = (): void => {
      this.#noticeKinds();
      void pause(DISCOVERY_LAG_MS, signal).then(this.#noticeKinds);
    };
    watch(definitions, versions(onDefinition), { signal });
  }

  async #round(): Promise<void> {
    this.#due = false;
    const policies = this.#leader.policies.all();
    const registration = await this.#registration();
    const arrangement = arrange(await this.#examiner.examineAll(policies, registration), registration);
    const { wrote, isOff } = await this.#register(arrangement, registration);
    const { effectiveAt, revised } = await this.#reviseLedger(policies);
    if (wrote || revised) await pause(PROPAGATION_MS, this.#signal);

    const now = Date.now();
    const verdicts = arrangement.examined
      .filter(({ policy }) => !isDeleting(policy.ref) && (effectiveAt.get(policy.key) ?? 0) <= now)
      .map(({ policy, demands, obstacle }) => ({
        policy,
        obstacle: isOff && demands.length > 0 ? SWITCHED_OFF : obstacle,
      }));
    const ripe = verdicts.filter(({ policy, obstacle }) => obstacle !== undefined || this.#peers.enforce(policy));
    this.#waitsForPeers = ripe.length < verdicts.length;
    const retry = (await this.#statuses.write(ripe)) ? RETRY_MS : RESYNC_MS;
    const waits = [...effectiveAt.values()].filter((at) => at > now).map((at) => at + 1 - Date.now());
    clearTimeout(this.#alarm);
    this.#alarm = setTimeout(this.#wake, Math.max(1, Math.min(retry, ...waits)));
  }

  async #registration(): Promise<Registration> {
    const { names, settings, certificates, configuration, log } = this.#leader;
    const base = { names, settings, authority: certificates.authority };
    this.#keys = await acceptedKeys(configuration.current, this.#keys, base, { trials: this.#trials, log });
    return { ...base, selectors: this.#keys.webhooks, conditions: this.#keys.matchConditions };
  }

  async #register(
    { mutating, validating }: Arrangement,
    registration: Registration,
  ): Promise<{ wrote: boolean; isOff: boolean }> {
    const wanted: [ConfigurationRole, Webhook[]][] = [
      ['policies', [checkWebhook('policies', registration)]],
      ['exceptions', [checkWebhook('exceptions', registration)]],
      ['celExceptions', [checkWebhook('celExceptions', registration)]],
      ['globalContext', [checkWebhook('globalContext', registration)]],
      ['cleanup', [checkWebhook('cleanup', registration)]],
      ['ttl', [ttlWebhook(registration)]],
      // Reeve has no use for these two, but tools that are written for Kyverno wait for them.
      ['policyMutations', []],
      ['verification', []],
      ['mutations', mutating],
      ['resources', validating],
    ];
    const outcome = { wrote: false, isOff: false };
    for (const [role, webhooks] of wanted) {
      const { wrote, isOff } = await this.#stored.store(role, webhooks, this.#keys);
      outcome.wrote ||= wrote;
      outcome.isOff ||= isOff && (role === 'mutations' || role === 'resources');
    }
    return outcome;
  }

  async #reviseLedger(policies: StoredPolicy[]): Promise<{ effectiveAt: Map<string, number>; revised: boolean }> {
    const { kube, ledger } = this.#leader;
    const stored = await kube.get(ledger.ref);
    const { data, effectiveAt } = reviseLedger(stored, policies, Date.now());
    if (stored && jsonEquals(stored.data, data)) return { effectiveAt, revised: false };
    const { apiVersion, kind, ...metadata } = ledger.ref;
    await (stored ? kube.update({ ...stored, data }) : kube.create({ apiVersion, kind, metadata, data }));
    return { effectiveAt, revised: true };
  }
}
