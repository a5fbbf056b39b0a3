import type { Identity } from '@reeve/kube';
import * as z from 'zod';
import { proveCertificate } from '@reeve/callers';
import type { Proof } from './access/sign-in.ts';

const PATIENCE_MS = 15_000;

async function post<T>(url: URL, body: object, schema: z.ZodType<T>): Promise<T> {
  const request = { method: 'POST', body: JSON.stringify(body), redirect: 'error' } as const;
  const response = await fetch(url, { ...request, signal: AbortSignal.timeout(PATIENCE_MS) }).catch(
    (cause: unknown) => {
      throw new Error(`the console at ${url.origin} does not answer`, { cause });
    },
  );
  const answer: unknown = await response.json().catch(() => undefined);
  if (response.ok) return schema.parse(answer);
  const reason = z.object({ error: z.string() }).safeParse(answer).data?.error ?? `status ${response.status}`;
  throw new Error(`the console refused the sign-in: ${reason}`);
}

/** A certificate comes first, as it does at the API server. Its key never leaves this process. */
async function proofOf({ token, certificate, key }: Identity, consoleUrl: string): Promise<Proof> {
  if (certificate && key) {
    const { challenge } = await post(new URL('/api/challenges', consoleUrl), {}, z.object({ challenge: z.string() }));
    return proveCertificate({ certificate, key }, challenge);
  }
  if (token) return { token };
  throw new Error("the kubeconfig's user has neither a token nor a client certificate");
}

/** A link that signs in once, as the kubeconfig's user. */
export async function signInLink(consoleUrl: string, identity: Identity): Promise<{ link: string; user: string }> {
  const answer = z.object({ ticket: z.base64url(), user: z.string() });
  const { ticket, user } = await post(new URL('/api/tickets', consoleUrl), await proofOf(identity, consoleUrl), answer);
  return { link: new URL(`/#ticket=${ticket}`, consoleUrl).href, user };
}
