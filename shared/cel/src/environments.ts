import { Environment } from './environment.ts';
import { LISTS } from './extensions/lists.ts';
import { MATH } from './extensions/math.ts';
import { FINDING, REGEX } from './extensions/regex.ts';
import { ENCODERS, STRINGS } from './extensions/strings.ts';
import { AUTHORIZER_FUNCTIONS } from './kubernetes/authorizer.ts';
import { FORMATS } from './kubernetes/formats.ts';
import { KUBERNETES_LISTS } from './kubernetes/lists.ts';
import { ESCAPE_KEY } from './kubernetes/mutation.ts';
import { NETWORKS } from './kubernetes/network.ts';
import { QUANTITIES } from './kubernetes/quantity.ts';
import { VERSIONS } from './kubernetes/semver.ts';
import { URLS } from './kubernetes/url.ts';
import { LANGUAGE } from './standard/language.ts';

/** What the API server offers to admission policies. */
export const kubernetesEnvironment = new Environment()
  .extend({ functions: [...STRINGS, ...LISTS, ...KUBERNETES_LISTS, ...FINDING, ...FORMATS, ESCAPE_KEY] })
  .extend({ functions: [...URLS, ...QUANTITIES, ...NETWORKS, ...VERSIONS, ...AUTHORIZER_FUNCTIONS] })
  .extend(LANGUAGE);

/** What Kyverno offers before it adds its own libraries. */
export const kyvernoEnvironment = kubernetesEnvironment.extend(MATH).extend({ functions: [...ENCODERS, ...REGEX] });
