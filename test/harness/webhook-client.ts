import type { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import type { IncomingMessage, OutgoingHttpHeaders } from 'node:http';
import { request } from 'node:https';
import { text } from 'node:stream/consumers';
import { connect } from 'node:tls';
import type { JsonObject } from '@reeve/json';
import { installNames } from '@reeve/install';
import { secretRef } from './objects.ts';
import type { Stack } from './stack.ts';

export interface WebhookCall {
  /** The stack's own admission service, if left out. */
  origin?: string;
  path?: string;
  method?: string;
  headers?: OutgoingHttpHeaders;
  body?: string;
}

/** Calls a webhook as the API server does, checking its certificate. The connection is kept alive. */
export async function callWebhook(stack: Stack, call: WebhookCall): Promise<{ status?: number; text: string }> {
  const { origin = stack.processes('admission')[0]!.webhook, path = '/validate/fail', method = 'POST', headers } = call;
  const { namespace, secrets, serviceHost } = installNames({ installName: 'reeve' });
  const { data } = (await stack.kube.get(secretRef(namespace, secrets.authority)))!;
  const ca = Buffer.from(String((data as JsonObject)['tls.crt']), 'base64');
  const outgoing = request(`${origin}${path}`, { method, headers, ca, servername: serviceHost });
  const [response] = (await once(outgoing.end(call.body), 'response')) as [IncomingMessage];
  // A refusal can come while the body is still being sent.
  outgoing.on('error', () => undefined);
  return { status: response.statusCode, text: await text(response) };
}

/** The AdmissionReview of a ConfigMap's creation. `request` overrides its fields. */
export function creationReview(object: JsonObject, request?: JsonObject): string {
  const core = { group: '', version: 'v1' };
  const { name, namespace } = object.metadata as JsonObject;
  const about = {
    kind: { ...core, kind: 'ConfigMap' },
    resource: { ...core, resource: 'configmaps' },
    name,
    namespace,
  };
  return JSON.stringify({
    apiVersion: 'admission.k8s.io/v1',
    kind: 'AdmissionReview',
    request: { uid: 'review', operation: 'CREATE', userInfo: {}, ...about, object, ...request },
  });
}

/** What a replica presents on a new connection, whoever signed it. */
export async function servedCertificate(origin: string): Promise<X509Certificate> {
  const socket = connect({ host: '127.0.0.1', port: Number(new URL(origin).port), rejectUnauthorized: false });
  await once(socket, 'secureConnect');
  const certificate = socket.getPeerX509Certificate()!;
  socket.destroy();
  return certificate;
}
