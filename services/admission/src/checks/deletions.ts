import type { AdmissionRequest, ObjectMeta } from '@reeve/api';
import {
  accessesTo,
  deleteRuleOf,
  describeObstacle,
  listedKinds,
  TTL_LABEL,
  TTL_VERBS,
  ttlProblem,
  type ListedKind,
} from '@reeve/deletion';
import type { CompiledPolicy, DeleteAction } from '@reeve/engine';
import { aggregationLabel, type InstallNames } from '@reeve/install';
import { isJsonObject } from '@reeve/json';
import { AccountAccess, describeAccess, type Access, type KubeClient } from '@reeve/kube';
import { allow, type Reviewer } from '@reeve/webhooks';
import type { PermissionFindings } from './permissions.ts';

type Sources = { kube: KubeClient; names: InstallNames };

/** How long answers about the controller's permissions serve the labelled objects that follow. */
const ANSWER_LIFE_MS = 10_000;

const controllerOf = ({ kube, names }: Sources): AccountAccess =>
  new AccountAccess(kube, names.namespace, names.serviceAccounts.cleanup);

function adviceOn(missing: Access[], { names }: Sources): string {
  const grant = `grant that with a ClusterRole labelled ${aggregationLabel('cleanup')}=true`;
  return `${names.serviceAccounts.cleanup} may not ${describeAccess(missing)}: ${grant}`;
}

/** Of kinds that share a name, one that can be deleted is enough. */
function refusalOf(kind: ListedKind, missing: Access[]): string | undefined {
  if (kind.obstacle === 'cluster-wide') return `spec.match: Forbidden: ${describeObstacle(kind)}`;
  if (kind.obstacle) return `failed to get GVR for kind ${kind.name}`;
  const verb = ['delete', 'list'].find((each) =>
    kind.served.every(({ group }) => missing.some((access) => access.verb === each && access.group === group)),
  );
  return verb && `cleanup controller has no permission to ${verb} kind ${kind.name}`;
}

/** A schedule such as 30 February, or a year that has passed, is well formed. */
function scheduleWarnings({ schedule, nextRun }: DeleteAction): string[] {
  if (nextRun(Date.now()) !== undefined) return [];
  return [`spec.schedule: ${JSON.stringify(schedule)} names no time in the future`];
}

/** Asks whether the cleanup controller can do a policy's work. Kyverno refuses no DeletingPolicy for that. */
export async function checkDeletions(policy: CompiledPolicy, sources: Sources): Promise<PermissionFindings> {
  const rule = deleteRuleOf(policy);
  if (!rule) return { refusals: [], warnings: [] };
  const { namespace } = policy.ref;
  const account = controllerOf(sources);
  const kinds = await listedKinds(rule, namespace !== undefined, sources.kube.discovery);
  const answers = await Promise.all(
    kinds.map(async (kind) => {
      const wanted = kind.served.flatMap((served) => accessesTo(rule, served, namespace));
      return { kind, missing: await account.missing(wanted) };
    }),
  );
  const lacking = answers.flatMap(({ missing }) => missing);
  const refusals = answers.flatMap(({ kind, missing }) => refusalOf(kind, missing) ?? []);
  const obstacles = kinds.filter(({ obstacle }) => obstacle).map(describeObstacle);
  return {
    refusals: policy.ref.kind.endsWith('CleanupPolicy') ? [...new Set(refusals)] : [],
    warnings: [
      ...scheduleWarnings(rule.action),
      ...new Set(obstacles),
      ...(lacking.length > 0 ? [adviceOn(lacking, sources)] : []),
    ],
  };
}

/** Warns of a TTL label that will not be honoured. It never refuses the object. */
export function ttlReviewer(sources: Sources): Reviewer {
  let known = { account: controllerOf(sources), at: performance.now() };
  async function permissionProblem({ resource: { group, resource } }: AdmissionRequest): Promise<string | undefined> {
    if (performance.now() > known.at + ANSWER_LIFE_MS)
      known = { account: controllerOf(sources), at: performance.now() };
    const missing = await known.account.missing(TTL_VERBS.map((verb) => ({ verb, group, resource }))).catch(() => []);
    return missing.length > 0 ? `${TTL_LABEL} has no effect, since ${adviceOn(missing, sources)}` : undefined;
  }
  return async (request) => {
    const { object } = request;
    const metadata: ObjectMeta = isJsonObject(object) && isJsonObject(object.metadata) ? object.metadata : {};
    if (metadata.labels?.[TTL_LABEL] === undefined) return allow();
    const problem = ttlProblem(metadata) ?? (await permissionProblem(request));
    return allow(problem ? [problem] : []);
  };
}
