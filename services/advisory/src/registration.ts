import { randomUUID } from 'node:crypto';
import { advisoryRegistrationRef } from '@reeve/install';
import { isJsonObject, jsonEquals, type Json, type JsonObject } from '@reeve/json';
import { Mirror } from '@reeve/kube';
import type { Cluster } from '@reeve/machines';
import { messageOf, repeat, Wakeup, type Logger } from '@reeve/runtime';
import type { WebhookCertificates } from '@reeve/webhook-certificates';

export interface RegistrationOptions extends Pick<Cluster, 'names' | 'kube' | 'watch'> {
  certificates: Pick<WebhookCertificates, 'authority' | 'subscribe'>;
  log: Pick<Logger, 'warn'>;
}

/** Slows down a quarrel with anything else that writes the registration. */
const REST_MS = 1_000;

function serviceOf(webhook: Json): JsonObject {
  const service = isJsonObject(webhook) && isJsonObject(webhook.clientConfig) && webhook.clientConfig.service;
  return isJsonObject(service) ? service : {};
}

function secretPathOf(webhook: Json): string | undefined {
  const { path } = serviceOf(webhook);
  return typeof path === 'string' && /^\/validate\/[\da-f-]{36}$/.test(path) ? path : undefined;
}

/**
 * A test of whether a request came by the registered path. The API server shows a webhook no credential, so the path is
 * random, and only those who may read the registration know it.
 */
export function watchRegisteredPaths({ names, watch }: Cluster, signal: AbortSignal): (path: string) => boolean {
  const registration = new Mirror({
    project: ({ webhooks }) => (Array.isArray(webhooks) ? webhooks.map(secretPathOf) : []),
  });
  watch(advisoryRegistrationRef(names), registration, { signal });
  return (path) => registration.get(advisoryRegistrationRef(names))?.includes(path) ?? false;
}

/**
 * The installation owns the registration. This keeps the CA and a secret path in it, and its failurePolicy at Ignore, so that the webhook
 * can never hold a request up. It runs until the signal aborts, and never rejects.
 */
export function keepRegistration(options: RegistrationOptions, signal: AbortSignal): Promise<void> {
  const { names, watch, certificates, log } = options;
  const kube = options.kube.within({ signal });
  const ref = advisoryRegistrationRef(names);
  const wakeup = new Wakeup();
  let due = true;
  const wake = (): void => {
    due = true;
    wakeup.notify();
  };
  watch(
    { ...ref, metadataOnly: true },
    new Mirror({ project: ({ metadata }) => metadata.resourceVersion, onChange: wake }),
    { signal },
  );
  certificates.subscribe(wake, signal);

  const round = async (): Promise<void> => {
    await wakeup.until(() => due, signal);
    due = false;
    const stored = await kube.get(ref);
    if (!stored || !Array.isArray(stored.webhooks)) return;
    const caBundle = Buffer.from(certificates.authority).toString('base64');
    const webhooks = stored.webhooks.filter(isJsonObject).map((webhook) => ({
      ...webhook,
      failurePolicy: 'Ignore',
      clientConfig: {
        service: { ...serviceOf(webhook), path: secretPathOf(webhook) ?? `/validate/${randomUUID()}` },
        caBundle,
      },
    }));
    if (!jsonEquals(webhooks, stored.webhooks)) await kube.update({ ...stored, webhooks });
  };
  const onError = (error: unknown): void => {
    due = true;
    log.warn({ problem: messageOf(error) }, 'could not update the registration, and will try again');
  };
  return repeat(round, REST_MS, { signal, onError });
}
