import * as z from 'zod';
import { parseJson, Refusal } from '../refusal.ts';
import type { Login } from './docker-config.ts';
import type { Wire } from './wire.ts';

/** The value of an Authorization header, and for how long it is worth sending. */
export type Grant = { header: string; ttl: number };

export interface Challenge {
  /** The registry's WWW-Authenticate. */
  header: string;
  repository: string;
  mayBePlain: boolean;
}

const tokenSchema = z.object({
  token: z.string().optional(),
  access_token: z.string().optional(),
  expires_in: z.number().positive().catch(60),
});

/** Short enough that a changed pull Secret is soon read again. */
const MAX_GRANT_MS = 60_000;

function basicOf({ auth, username, password = '' }: Login): string | undefined {
  const encoded = username ? Buffer.from(`${username}:${password}`).toString('base64') : auth;
  return encoded ? `Basic ${encoded}` : undefined;
}

function parametersOf(header: string): Map<string, string> {
  const pairs = header.matchAll(/\b(\w{1,20})=(?:"([^"]*)"|([^\s,]*))/g);
  return new Map(Array.from(pairs, ([, name = '', quoted, bare]) => [name.toLowerCase(), quoted ?? bare ?? '']));
}

async function fetchToken(challenge: Challenge, login: Login, wire: Wire): Promise<Grant | undefined> {
  const parameters = parametersOf(challenge.header);
  const realm = parameters.get('realm') ?? '';
  if (!URL.canParse(realm) || !(challenge.mayBePlain ? /^https?:/ : /^https:/).test(realm))
    throw new Refusal('the registry names no token service that speaks HTTPS');
  const url = new URL(realm);
  const wish = { service: parameters.get('service') ?? '', scope: `repository:${challenge.repository}:pull` };
  const basic = basicOf(login);
  if (!login.identitytoken) for (const [name, value] of Object.entries(wish)) url.searchParams.set(name, value);
  const refresh = {
    ...wish,
    grant_type: 'refresh_token',
    refresh_token: login.identitytoken ?? '',
    client_id: 'reeve',
  };
  const { status, body } = await wire.send(
    login.identitytoken
      ? {
          method: 'POST',
          url: url.href,
          headers: { 'content-type': 'application/x-www-form-urlencoded' },
          body: new URLSearchParams(refresh).toString(),
        }
      : { method: 'GET', url: url.href, headers: basic ? { authorization: basic } : {} },
  );
  if (status !== 200) return undefined;
  const answer = parseJson("the token service's answer", tokenSchema, body);
  const token = answer.token || answer.access_token;
  return token
    ? { header: `Bearer ${token}`, ttl: Math.min(Math.ceil(answer.expires_in * 900), MAX_GRANT_MS) }
    : undefined;
}

/** Answers a 401 as the distribution specification's token flow does. `undefined` when this login gets nowhere. */
export async function authorize(challenge: Challenge, login: Login, wire: Wire): Promise<Grant | undefined> {
  if (login.registrytoken) return { header: `Bearer ${login.registrytoken}`, ttl: MAX_GRANT_MS };
  if (/(^|,\s*)bearer\s/i.test(challenge.header)) return fetchToken(challenge, login, wire);
  const header = basicOf(login);
  return header ? { header, ttl: MAX_GRANT_MS } : undefined;
}
