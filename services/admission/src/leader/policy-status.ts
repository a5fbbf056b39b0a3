import { ruleCount } from '@reeve/engine';
import { isJsonObject, jsonEquals, type JsonObject } from '@reeve/json';
import type { Access, AccountAccess } from '@reeve/kube';
import { withFindings, type Finding, type StoredPolicy } from '@reeve/policies';
import { CLASSIC_KINDS } from '@reeve/webhooks';
import { constraintsOf } from './cel-demand.ts';

const READ = ['get', 'list', 'watch'];

const statusOf = ({ status }: StoredPolicy): JsonObject => (isJsonObject(status) ? status : {});

function classicStatus(policy: StoredPolicy, obstacle: string | undefined): JsonObject | undefined {
  const stored = statusOf(policy);
  const ready = { type: 'Ready', holds: obstacle === undefined, message: obstacle ?? 'Ready' };
  const conditions = withFindings(stored.conditions, [ready], policy.generation);
  if (jsonEquals(conditions, stored.conditions)) return undefined;
  return {
    conditions,
    rulecount: policy.compiled && ruleCount(policy.compiled),
    autogen: policy.compiled?.autogen ?? {},
    validatingadmissionpolicy: { generated: false, message: '' },
  };
}

/** Whether `reader` may read what the policy matches, as a background scan has to. */
async function reportingFinding(
  { compiled, spec, ref }: StoredPolicy,
  reader: Pick<AccountAccess, 'missing'>,
): Promise<Finding> {
  const type = 'RBACPermissionsGranted';
  if (compiled?.background === false && !ref.kind.endsWith('GeneratingPolicy')) {
    return { type, holds: true, message: 'Background scanning disabled; reporting permissions not required.' };
  }
  const wanted = (compiled ? (constraintsOf(spec).resourceRules ?? []) : []).flatMap(
    ({ apiGroups = [], apiVersions = [], resources = [] }) =>
      apiGroups.flatMap((group) =>
        apiVersions.flatMap((version) =>
          resources
            .filter((resource) => !resource.includes('/'))
            .flatMap((resource) =>
              READ.map((verb): Access & { version: string } => ({ verb, group, version, resource })),
            ),
        ),
      ),
  );
  const missing = (await reader.missing(wanted)).map(
    ({ verb, group, version, resource }) => `${verb} ${group}/${version}, Resource=${resource}: `,
  );
  if (missing.length === 0) return { type, holds: true, message: 'Policy is ready for reporting.' };
  return {
    type,
    holds: false,
    message: `Policy is not ready for reporting, missing permissions: ${missing.join('; ')}.`,
  };
}

function celStatus(policy: StoredPolicy, findings: Finding[]): JsonObject | undefined {
  const { conditionStatus } = statusOf(policy);
  const stored = isJsonObject(conditionStatus) ? conditionStatus.conditions : undefined;
  const isOthers = (condition: JsonObject): boolean => condition.type !== 'WebhookConfigured' || findings.length > 1;
  const conditions = withFindings(stored, findings, policy.generation).filter(isOthers);
  if (jsonEquals(conditions, stored)) return undefined;
  const status = { conditionStatus: { conditions, ready: findings.every(({ holds }) => holds), message: '' } };
  if (policy.ref.kind.endsWith('GeneratingPolicy')) return status;
  return { ...status, autogen: policy.compiled?.autogen ?? {}, generated: false };
}

/**
 * The status that Kyverno would write, or `undefined` if the policy has it. The conditions alone are compared, since
 * they name the generation, from which the rest follows.
 */
export async function newStatusOf(
  policy: StoredPolicy,
  obstacle: string | undefined,
  reader: Pick<AccountAccess, 'missing'>,
): Promise<JsonObject | undefined> {
  if (CLASSIC_KINDS.includes(policy.ref.kind)) return classicStatus(policy, obstacle);
  const webhook = {
    type: 'WebhookConfigured',
    holds: obstacle === undefined,
    message: obstacle ?? 'Webhook configured.',
  };
  const reporting = await reportingFinding(policy, reader);
  return celStatus(policy, policy.compiled?.admission === false ? [reporting] : [webhook, reporting]);
}
