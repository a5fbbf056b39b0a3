export type { WebhookSite } from './secrets.ts';
export { certificateSettings, WebhookCertificates } from './webhook-certificates.ts';
