import { expiryOf, type KeyPair } from '@reeve/certificates';
import { Mirror, type KubeClient, type Query, type WatchSink } from '@reeve/kube';
import {
  duration,
  Listeners,
  messageOf,
  oneOf,
  prerequisite,
  repeat,
  Wakeup,
  type Runtime,
  type SettingSpecs,
  type SettingsOf,
} from '@reeve/runtime';
import { Handover } from './handover.ts';
import { renewOwn } from './own.ts';
import { isTrusted } from './registered-trust.ts';
import { secretRef, type Certificates, type WebhookSite } from './secrets.ts';
import { readSupplied } from './supplied.ts';

const LIFETIME_RANGE = ['1m', '876000h'] as const;

export const certificateSettings = {
  certificates: oneOf(['own', 'supplied'], 'own', "Whether Reeve makes the webhooks' certificates, or only reads them"),
  caLifetime: duration('8760h', "How long Reeve's own CA lives. It is replaced with a third left", LIFETIME_RANGE),
  certificateLifetime: duration(
    '3600h',
    "How long Reeve's own serving certificate lives. It is replaced with a quarter left",
    LIFETIME_RANGE,
  ),
} satisfies SettingSpecs;

export interface CertificateOptions {
  kube: KubeClient;
  watch: (query: Query, sink: WatchSink, until: { signal: AbortSignal }) => void;
  names: WebhookSite;
  settings: SettingsOf<typeof certificateSettings>;
}

const HANDOVER_STEP_MS = 500;
const LONGEST_REST_MS = 60_000;

function readStored({ kube, names, settings }: CertificateOptions): Promise<Certificates> {
  return settings.certificates === 'own' ? renewOwn(kube, names, settings) : readSupplied(kube, names);
}

/** The certificates that this replica uses now, following their Secrets for as long as the service runs. */
export class WebhookCertificates implements Certificates {
  readonly #options: CertificateOptions;
  readonly #handover: Handover;
  readonly #listeners = new Listeners();

  private constructor(options: CertificateOptions, stored: Certificates) {
    this.#options = options;
    this.#handover = new Handover(stored);
  }

  static async start(options: CertificateOptions, runtime: Runtime): Promise<WebhookCertificates> {
    const stored = await prerequisite('certificates', () => readStored(options), runtime);
    const certificates = new WebhookCertificates(options, stored);
    runtime.metrics.gauge(
      'certificate_expiry_timestamp_seconds',
      'When the `ca` and `serving` certificates that this replica uses expire',
      ['certificate'],
      (gauge) => {
        gauge.set({ certificate: 'ca' }, expiryOf(certificates.authority) / 1000);
        gauge.set({ certificate: 'serving' }, expiryOf(certificates.serving.certificate) / 1000);
      },
    );
    const following = certificates.#follow(runtime);
    runtime.lifetime.onEnd(() => following);
    return certificates;
  }

  get authority(): string {
    return this.#handover.authority;
  }

  get serving(): KeyPair {
    return this.#handover.serving;
  }

  /** Calls `listener` after each change to either, until the signal aborts. */
  subscribe(listener: () => void, signal: AbortSignal): void {
    this.#listeners.add(listener, signal);
  }

  async #follow({ lifetime: { signal }, log }: Runtime): Promise<void> {
    const { watch, names, settings } = this.#options;
    const restMs = Math.min(LONGEST_REST_MS, settings.caLifetime / 20, settings.certificateLifetime / 20);
    const wakeup = new Wakeup();
    let due = true;
    const wake = (): void => {
      due = true;
      wakeup.notify();
    };
    for (const which of ['authority', 'certificate'] as const) {
      const versions = new Mirror({ project: ({ metadata }) => metadata.resourceVersion, onChange: wake });
      watch({ ...secretRef(names, which), metadataOnly: true }, versions, { signal });
    }
    const timer = setInterval(wake, restMs);
    const round = async (): Promise<void> => {
      await wakeup.until(() => due || this.#handover.pending !== undefined, signal);
      due = false;
      await this.#step();
    };
    const onError = (error: unknown): void => {
      due = true;
      log.warn({ problem: messageOf(error) }, 'could not renew the certificates, and will try again');
    };
    await repeat(round, HANDOVER_STEP_MS, { signal, onError, maxDelayMs: restMs });
    clearInterval(timer);
  }

  async #step(): Promise<void> {
    const { kube, names } = this.#options;
    const stored = await readStored(this.#options);
    this.#changing(() => this.#handover.noteStored(stored, Date.now()));
    const { pending } = this.#handover;
    if (!pending) return;
    const trusted = await isTrusted(kube, names, pending.certificate);
    this.#changing(() => this.#handover.noteTrust(trusted, Date.now()));
  }

  #changing(change: () => void): void {
    const { authority, serving } = this;
    change();
    if (authority !== this.authority || serving !== this.serving) this.#listeners.tell();
  }
}
