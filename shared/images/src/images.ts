import type { DigestAnswer, RegistryAccess, SecretName, SignatureAnswer, SignatureQuestion } from '@reeve/engine';
import type { JsonObject } from '@reeve/json';
import type { OutboundSettings } from '@reeve/outbound';
import type { Metrics } from '@reeve/runtime';
import type { RegistrySettings } from './settings.ts';

export interface ImageSources {
  settings: RegistrySettings & OutboundSettings;
  /** `undefined` when it does not exist. */
  readSecret(name: SecretName): Promise<JsonObject | undefined>;
  /** For proxies, and for where Docker keeps its credentials. */
  env: NodeJS.ProcessEnv;
  /** Keeps the credentials of this machine out of reach, whatever providers a policy names. */
  anonymous?: boolean;
  metrics?: Metrics;
}

/** What answers the engine's questions about images. `gaveUp` aborts when the asker has stopped waiting. */
export interface Images {
  metadataOf(image: string, access: RegistryAccess, gaveUp?: AbortSignal): Promise<JsonObject>;
  digestOf(image: string, access: RegistryAccess, gaveUp?: AbortSignal): Promise<DigestAnswer>;
  verify(question: SignatureQuestion, gaveUp?: AbortSignal): Promise<SignatureAnswer>;
}

/** Most installs never look at an image, so the client and Sigstore's libraries are loaded by the first question. */
export function openImages(sources: ImageSources): Images {
  let loading: Promise<Images> | undefined;
  const loaded = (): Promise<Images> =>
    (loading ??= import('./image-service.ts').then(({ ImageService }) => new ImageService(sources)));
  return {
    metadataOf: async (...question) => (await loaded()).metadataOf(...question),
    digestOf: async (...question) => (await loaded()).digestOf(...question),
    verify: async (...question) => (await loaded()).verify(...question),
  };
}
