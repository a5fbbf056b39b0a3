import type { RegistryCredentials } from '@reeve/api';
import { EvaluationError } from '../evaluation/evaluation-error.ts';
import type { RegistryAccess, SecretName } from './registry.ts';

type Refuser = { at(...keys: (string | number)[]): { refuse(message: string): void } };

const CLOUD_PROVIDERS = ['amazon', 'azure', 'google'];
const SECRET_NAME = /^\/?(?:([a-z\d-]+)\/)?([a-z\d][a-z\d.-]*)$/;
export const SECRET_SCHEME = 'k8s://';

export const NO_KMS = `cloud KMS keys are not supported by Reeve: give the public key itself, or a Secret as ${SECRET_SCHEME}NAMESPACE/NAME`;

/** `NAME` or `NAMESPACE/NAME`. A namespaced policy, whose namespace is `home`, can name only its own Secrets. */
export function secretNamed(text: string, home: string | undefined): SecretName {
  const [, namespace = home, name] = SECRET_NAME.exec(text) ?? [];
  if (!name) throw new EvaluationError(`${JSON.stringify(text)} is not the name of a Secret`);
  if (home === undefined || namespace === home) return { ...(namespace && { namespace }), name };
  throw new EvaluationError(`namespace "${namespace}" is different from policy namespace "${home}"`);
}

export function accessOf(credentials: RegistryCredentials | undefined, home: string | undefined): RegistryAccess {
  const { secrets = [], providers = [], allowInsecureRegistry } = credentials ?? {};
  return {
    ...(secrets.length > 0 && { secrets: secrets.map((text) => secretNamed(text, home)) }),
    ...(providers.length > 0 && { providers }),
    ...(allowInsecureRegistry && { allowInsecure: true }),
  };
}

export function withSecrets(access: RegistryAccess, more: readonly SecretName[]): RegistryAccess {
  return more.length === 0 ? access : { ...access, secrets: [...(access.secrets ?? []), ...more] };
}

export function checkProviders(credentials: RegistryCredentials | undefined, site: Refuser): void {
  credentials?.providers?.forEach((provider, i) => {
    if (!CLOUD_PROVIDERS.includes(provider)) return;
    const advice = 'use a pull Secret, or the provider default with a Docker credential helper';
    site.at('providers', i).refuse(`the provider ${provider} is not supported by Reeve: ${advice}`);
  });
}

/** Those of the names that hold no variable. A name that cannot be used is passed to `refuse`. */
export function fixedSecrets(
  texts: readonly string[],
  home: string | undefined,
  refuse: (message: string) => void,
): SecretName[] {
  return texts.flatMap((text) => {
    try {
      return text.includes('{{') ? [] : secretNamed(text, home);
    } catch (error) {
      refuse((error as EvaluationError).message);
      return [];
    }
  });
}
