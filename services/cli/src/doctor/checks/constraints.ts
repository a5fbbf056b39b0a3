import { planReadings, POLICY_ANNOTATION, type Clues } from '@reeve/adapters';
import { CONSTRAINT_PROFILE, constraintProfileSpecSchema } from '@reeve/api';
import { memberAt } from '@reeve/json';
import { AccountAccess, describeAccess } from '@reeve/kube';
import { counted } from '../../output.ts';
import { warning, type Check, type Patient } from '../check.ts';
import { readDeployments, sharedAccount } from '../deployments.ts';
import { grantCommand } from '../grant-command.ts';
import { readLeases } from '../leases.ts';

const DEFINITIONS = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition', metadataOnly: true };

/** What the service itself goes by, with its settings as its Deployment gives them. */
async function readClues(patient: Patient): Promise<Clues> {
  const { kube } = patient;
  const containers = (await readDeployments(patient)).flatMap((deployment) => deployment.containers);
  const setting = (variable: string): string =>
    containers.flatMap(({ env }) => env).find(({ name }) => name === variable)?.value ?? '';
  const words = (variable: string): string[] =>
    setting(variable)
      .toLowerCase()
      .split(/\s*,\s*/)
      .filter(Boolean);
  const definitions = setting('REEVE_CHECK_CRD_ANNOTATIONS') === 'false' ? [] : await kube.list(DEFINITIONS);
  const annotated = definitions.filter(({ metadata }) => metadata.annotations?.[POLICY_ANNOTATION] === 'true');
  const { apiVersion, kind } = CONSTRAINT_PROFILE;
  const profiles = await kube.list({ apiVersion, kind });
  return {
    profiles: profiles.flatMap(({ spec }) => constraintProfileSpecSchema.safeParse(spec).data ?? []),
    annotated: new Set(annotated.map(({ metadata }) => metadata.name ?? '')),
    groups: words('REEVE_ADDITIONAL_POLICY_GROUPS'),
    hints: words('REEVE_ADDITIONAL_NAME_HINTS'),
  };
}

/** Nothing is enforced any less without this service, so what it finds are warnings. */
export const constraints: Check = {
  name: 'constraints',
  async *run(patient) {
    const { kube, names } = patient;
    const endpoints = await kube.get({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      namespace: names.namespace,
      name: names.endpoints,
    });
    if (!memberAt(endpoints, 'data', 'constraints')) return 'switched off';
    const lease = (await readLeases(patient)).get(names.leases.constraints);
    if (!lease?.alive) {
      yield warning(
        'constraints has no leader, so nobody is notified and no ConstraintReport is written',
        `see that it runs (kubectl -n ${names.namespace} get pods): its log and its /readyz say what it waits for`,
      );
    }
    const plan = planReadings(await kube.discovery.select(() => true), await readClues(patient));
    const account = (await sharedAccount(patient)) ?? names.serviceAccounts.constraints;
    const access = new AccountAccess(kube, names.namespace, account);
    const lacking = await Promise.all(
      [...plan.values()].map(({ resource: { group, plural: resource } }) =>
        access.missing(['list', 'watch'].map((verb) => ({ verb, group, resource }))),
      ),
    );
    for (const missing of lacking.filter((each) => each.length > 0)) {
      yield warning(
        `some constraints are left out, since ${account} may not ${describeAccess(missing)}`,
        `${grantCommand(missing, 'constraints', names.install)}, or switch the kind off with a ConstraintProfile`,
      );
    }
    return `${counted(plan.size, 'kind')} to index, ${lease?.alive ? `led by ${lease.holder}` : 'no leader'}`;
  },
};
