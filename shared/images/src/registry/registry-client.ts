import type { RegistryAccess } from '@reeve/engine';
import type { OutboundResponse } from '@reeve/outbound';
import { LRUCache } from 'lru-cache';
import type { ImageSources } from '../images.ts';
import { Refusal } from '../refusal.ts';
import { authorize } from './authorization.ts';
import { credentialsFor } from './credentials.ts';
import type { Place } from './docker-config.ts';
import { headerOf, isLoopback, Wire } from './wire.ts';

/** `path` is below the repository, such as `manifests/latest`. */
export type Get = (path: string, accept?: string) => Promise<OutboundResponse>;

const isDenial = ({ status }: OutboundResponse): boolean => status === 401 || status === 403;

/** Signs in to registries. Credentials are looked for only when one asks for them. */
export class RegistryClient {
  readonly #sources: ImageSources;
  readonly #wire: Wire;
  /** By repository and access, so that one tenant's pull Secret never serves another. */
  readonly #grants = new LRUCache<string, string>({ max: 1_000, ttl: 1 });

  constructor(sources: ImageSources) {
    this.#sources = sources;
    this.#wire = new Wire(sources);
  }

  /** The function that it gives refuses when no credentials are accepted. */
  open(place: Place, access: RegistryAccess): Get {
    const { registry, repository } = place;
    const key = JSON.stringify([registry, repository, access]);
    const mayBePlain =
      isLoopback(`https://${registry}`) || this.#sources.settings.allowInsecureRegistry || !!access.allowInsecure;
    return async (path, accept = '*/*') => {
      const send = (authorization: string | undefined): Promise<OutboundResponse> => {
        const headers = { accept, 'user-agent': 'reeve', ...(authorization && { authorization }) };
        return this.#wire.get(registry, `/v2/${repository}/${path}`, headers, mayBePlain);
      };
      const first = await send(this.#grants.get(key));
      if (!isDenial(first)) return first;
      // Its challenge could name any token service, which would then be sent the registry's credentials.
      if (first.redirectedTo)
        throw new Refusal(`UNAUTHORIZED: ${registry} redirects to ${first.redirectedTo}, which refused the request`);
      const challenge = { header: headerOf(first, 'www-authenticate'), repository, mayBePlain };
      const { logins, obstacles } = await credentialsFor(place, access, this.#sources);
      for (const login of [...logins, {}]) {
        const grant = await authorize(challenge, login, this.#wire);
        const response = grant && (await send(grant.header));
        if (!grant || !response || isDenial(response)) continue;
        this.#grants.set(key, grant.header, { ttl: grant.ttl });
        return response;
      }
      const reason = logins.length > 0 ? 'refused the credentials' : 'needs credentials';
      throw new Refusal([`UNAUTHORIZED: ${registry} ${reason} for ${repository}`, ...obstacles].join('; '));
    };
  }
}
