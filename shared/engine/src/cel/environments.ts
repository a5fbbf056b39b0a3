import { kubernetesEnvironment, kyvernoEnvironment, objectType, type Environment } from '@reeve/cel';
import type { Activation } from './activation.ts';
import { kyvernoLibraries } from './libraries/index.ts';

const requestType = objectType('kubernetes.AdmissionRequest', {
  uid: 'string',
  kind: 'dyn',
  resource: 'dyn',
  subResource: 'string',
  requestKind: 'dyn',
  requestResource: 'dyn',
  requestSubResource: 'string',
  name: 'string',
  namespace: 'string',
  operation: 'string',
  userInfo: 'dyn',
  dryRun: 'bool',
  options: 'dyn',
  object: 'dyn',
  oldObject: 'dyn',
});

const requestVariables = { object: 'dyn', oldObject: 'dyn', request: requestType, namespaceObject: 'dyn' };

const exceptionsType = objectType('exceptions', { allowedImages: 'list<string>', allowedValues: 'list<string>' });

const policyVariables = kyvernoEnvironment.extend<Activation>({
  variables: { ...requestVariables, exceptions: exceptionsType },
});

const clusterWide = policyVariables.extend<Activation>({ functions: kyvernoLibraries('cluster') });
const namespaced = policyVariables.extend<Activation>({ functions: kyvernoLibraries('namespaced') });

/** For the kinds of `policies.kyverno.io`. `home` is the namespace of a namespaced policy. */
export function policyEnvironment(home: string | undefined): Environment<Activation> {
  return home === undefined ? clusterWide : namespaced;
}

const withoutParams = kubernetesEnvironment.extend<Activation>({
  variables: {
    ...requestVariables,
    authorizer: 'kubernetes.authorization.Authorizer',
    'authorizer.requestResource': 'kubernetes.authorization.ResourceCheck',
  },
});

const withParams = withoutParams.extend<Activation>({ variables: { params: 'dyn' } });

/** What the API server offers: for its own admission policies, and for the CEL in classic ones. */
export function admissionEnvironment(hasParams: boolean): Environment<Activation> {
  return hasParams ? withParams : withoutParams;
}
