import { Environment } from './environment.ts';
import { AUTHORIZER_FUNCTIONS } from './kubernetes/authorizer.ts';
import { ESCAPE_KEY } from './kubernetes/mutation.ts';
import { LANGUAGE } from './standard/language.ts';

/** What the API server offers to admission policies. */
export const kubernetesEnvironment = new Environment().extend(LANGUAGE).extend({
  functions: [...AUTHORIZER_FUNCTIONS, ESCAPE_KEY],
});

/** What Kyverno offers before it adds its own libraries. */
export const kyvernoEnvironment = kubernetesEnvironment.extend({});
