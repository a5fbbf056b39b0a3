import type { RegistryAccess, SecretName } from '@reeve/engine';
import { memberAt } from '@reeve/json';
import { hasStatus } from '@reeve/kube';
import { messageOf } from '@reeve/runtime';
import type { ImageSources } from '../images.ts';
import { parseJson, Refusal } from '../refusal.ts';
import { dockerConfigSchema, localLogins, loginsFor, loginsSchema, type Login, type Place } from './docker-config.ts';

/** A Pod may name any number, and each costs a call to the API server. */
const MAX_PULL_SECRETS = 50;

export interface Credentials {
  /** In the order in which to try them. */
  logins: Login[];
  /** Why a source gave none, for when the registry then refuses. */
  obstacles: string[];
}

async function loginsInSecret(name: SecretName, place: Place, sources: ImageSources): Promise<Login[]> {
  const what = `the pull Secret ${[name.namespace, name.name].filter(Boolean).join('/')}`;
  const secret = await sources.readSecret(name).catch((error: unknown) => {
    throw hasStatus(error, 403) ? new Refusal(`Reeve may not read ${what}`) : error;
  });
  if (!secret) throw new Refusal(`${what} does not exist`);
  const [current, older] = ['.dockerconfigjson', '.dockercfg'].map((key) => memberAt(secret, 'data', key));
  if (typeof current === 'string')
    return loginsFor(place, parseJson(what, dockerConfigSchema, Buffer.from(current, 'base64')).auths);
  if (typeof older === 'string') return loginsFor(place, parseJson(what, loginsSchema, Buffer.from(older, 'base64')));
  throw new Refusal(`${what} has no .dockerconfigjson`);
}

/** Those of the policy and its object come before the install's. A source that is unusable is passed over. */
export async function credentialsFor(
  place: Place,
  access: RegistryAccess,
  sources: ImageSources,
): Promise<Credentials> {
  const { settings, env } = sources;
  if ((access.secrets?.length ?? 0) > MAX_PULL_SECRETS)
    throw new Refusal(`the policy and the object name more than ${MAX_PULL_SECRETS} pull Secrets`);
  const obstacles: string[] = [];
  const passOver = (error: unknown): Login[] => {
    obstacles.push(messageOf(error));
    return [];
  };
  const providers = sources.anonymous ? [] : [...(access.providers ?? []), ...settings.registryCredentialHelpers];
  const found = await Promise.all([
    ...[...(access.secrets ?? []), ...settings.imagePullSecrets].map((name) =>
      loginsInSecret(name, place, sources).catch((error: unknown) => {
        if (error instanceof Refusal) return passOver(error);
        throw error;
      }),
    ),
    ...(providers.includes('default') ? [localLogins(place, env).catch(passOver)] : []),
  ]);
  const { GITHUB_TOKEN: password, GITHUB_ACTOR: username = 'unset' } = env;
  const isGitHub = providers.includes('github') && place.registry === 'ghcr.io' && password;
  return { logins: [...found.flat(), ...(isGitHub ? [{ username, password }] : [])], obstacles };
}
