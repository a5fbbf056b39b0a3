import { isSignedBy } from '@reeve/certificates';
import type { KubeClient } from '@reeve/kube';
import * as z from 'zod';
import type { WebhookSite } from './secrets.ts';

const webhooksSchema = z.array(z.object({ clientConfig: z.object({ caBundle: z.string().default('') }) })).default([]);

/** Whether every registered webhook of the site would accept this certificate. */
export async function isTrusted(kube: KubeClient, names: WebhookSite, certificate: string): Promise<boolean> {
  const lists = await Promise.all(
    ['ValidatingWebhookConfiguration', 'MutatingWebhookConfiguration'].map((kind) =>
      kube.list({ apiVersion: 'admissionregistration.k8s.io/v1', kind }),
    ),
  );
  const own = Object.values(names.webhookConfigurations);
  return lists
    .flat()
    .filter(({ metadata }) => own.includes(metadata.name ?? ''))
    .flatMap(({ webhooks }) => webhooksSchema.parse(webhooks))
    .every(({ clientConfig }) => isSignedBy(certificate, Buffer.from(clientConfig.caBundle, 'base64').toString()));
}
