import { lookup } from 'node:dns';
import type { LookupFunction } from 'node:net';
import type { Dispatcher } from 'undici';
import { refusalOf, type Blocklist } from './destinations.ts';
import type { OutboundSettings } from './settings.ts';

const MAX_REDIRECTS = 10;

/** Which servers' certificates are accepted. */
export interface Trust {
  /** Empty for the system's. */
  caBundle: string;
  insecureSkipVerify: boolean;
}

/** As in the variables of these names. A proxy resolves host names itself, so only names and literal addresses are checked. */
export type Proxies = { httpProxy: string; httpsProxy: string; noProxy: string };

/** The socket dials what this gives it, so a name cannot resolve one way when checked and another when used. */
function guardedLookup(blocklist: Blocklist): LookupFunction {
  return (hostname, options, answer) => {
    lookup(hostname, { ...options, all: true }, (error, addresses) => {
      const blocked = error ? undefined : addresses.find(({ address }) => blocklist.blocks(address));
      if (!blocked) return answer(error, addresses);
      answer(new Error(`connection to ${hostname} blocked: resolved IP ${blocked.address} is on the blocklist`), []);
    });
  };
}

/** Keeps connections alive and follows redirects. Each hop's URL and each dialled address has to pass the lists. */
export async function guardedDispatcher(
  settings: OutboundSettings,
  trust: Trust,
  proxies?: Proxies,
): Promise<Dispatcher> {
  // Loaded on demand, since most installs never call out. In the bundle it has a default export and no other.
  const { Agent, EnvHttpProxyAgent, interceptors } = (await import('undici'))
    .default as unknown as typeof import('undici');
  const guard: Dispatcher.DispatcherComposeInterceptor = (dispatch) => (options, handler) => {
    const refusal = refusalOf(new URL(new URL(options.origin ?? '').origin + options.path), settings);
    if (refusal) throw new Error(refusal);
    return dispatch(options, handler);
  };
  const tls = { ca: trust.caBundle || undefined, rejectUnauthorized: !trust.insecureSkipVerify };
  const options = {
    maxResponseSize: settings.maxApiCallResponseLength,
    // With this set, a socket always asks its lookup for every address.
    autoSelectFamily: true,
    connect: { lookup: guardedLookup(settings.httpBlocklist), ...tls },
  };
  const agent = proxies ? new EnvHttpProxyAgent({ ...options, ...proxies, requestTls: tls }) : new Agent(options);
  return agent.compose(guard, interceptors.redirect({ maxRedirections: MAX_REDIRECTS }));
}
