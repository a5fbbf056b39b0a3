import { openImages, registrySettings, type Images, type ImageSources } from '@reeve/images';
import { outboundSettings } from '@reeve/outbound';
import { readSettings } from '@reeve/runtime';

/**
 * Registries, under the same `REEVE_` variables as in a cluster. Only `signedIn` lets a policy use the Docker
 * credentials of whoever runs the command.
 */
export function openRegistries(
  signedIn: boolean,
  readSecret: ImageSources['readSecret'] = () => Promise.resolve(undefined),
): Images {
  const { env } = process;
  const settings = readSettings({ ...outboundSettings, ...registrySettings }, {}, env);
  return openImages({ settings, env, readSecret, anonymous: !signedIn });
}
