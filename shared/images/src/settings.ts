import type { SecretName } from '@reeve/engine';
import { duration, integer, listOf, text, toggle, type SettingsOf } from '@reeve/runtime';

function secretNames(list: string): SecretName[] {
  return list.split(',').flatMap((entry) => {
    if (entry.trim() === '') return [];
    const [, namespace, name] = /^(?:([a-z\d-]+)\/)?([a-z\d][a-z\d.-]*)$/.exec(entry.trim()) ?? [];
    if (name) return { namespace, name };
    throw new Error(`a list of Secrets, each as NAME or NAMESPACE/NAME, which ${JSON.stringify(entry)} is not`);
  });
}

export const registrySettings = {
  imagePullSecrets: {
    description: "Pull Secrets for every policy, each as NAME in Reeve's namespace or as NAMESPACE/NAME",
    placeholder: 'list',
    default: '',
    parse: secretNames,
  },
  registryCredentialHelpers: listOf(
    ['default', 'github'],
    'default',
    "More sources of registry credentials: `default` is Docker's config.json and its helpers, `github` is GITHUB_TOKEN",
  ),
  allowInsecureRegistry: toggle(false, 'Whether a registry that is not on loopback may be read over plain HTTP'),
  registryCaFile: text('file', "PEM certificates to trust for registries, besides Node's own"),
  registryTimeout: duration('5s', 'How long one request to a registry may take'),
  trustedRootFile: text(
    'file',
    "A Sigstore trusted_root.json, in place of the public instance's that Reeve ships with",
  ),
  imageVerifyCacheEnabled: toggle(true, 'Whether verifications and the metadata of images are remembered'),
  imageVerifyCacheMaxSize: integer(1_000, [1, 100_000], 'How many of them are remembered'),
  imageVerifyCacheTtlDuration: duration('60m', 'For how long they are remembered'),
};

export type RegistrySettings = SettingsOf<typeof registrySettings>;
