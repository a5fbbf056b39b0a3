import { controllerOf, type AdmissionRequest, type KubeObject } from '@reeve/api';
import {
  attributeDenial,
  isAtLeast,
  subjectOf,
  type Cause,
  type Constraint,
  type ShownConstraint,
} from '@reeve/constraints';
import { isJsonObject } from '@reeve/json';
import { ObjectCache } from '@reeve/lookups';
import type { Sighting } from '../correlator/sighting.ts';
import { nameOf } from '../notifier/message.ts';
import type { Replica } from '../replica.ts';
import { auditedViolations } from './audits.ts';

/** The API server cuts all warnings short once they pass 4,096 characters together. */
const MAX_WARNINGS = 8;
const MAX_WARNING_LENGTH = 500;
const NEARLY_FULL_PERCENT = 75;
const WITHOUT_PODS = ['services', 'configmaps'];
const USED_BY_PODS =
  /^(count\/)?pods$|^(requests\.|limits\.)?(cpu|memory|ephemeral-storage|hugepages-.*)$|^requests\..*\//;

/** Whether what the request makes counts against a part of the quota that is nearly used up. A quota with scopes may not count it. */
function isNearlyFullFor(
  { metrics = {}, details }: Constraint,
  { resource: { group, resource }, operation }: AdmissionRequest,
): boolean {
  const makesPods = !WITHOUT_PODS.includes(resource) && (resource !== 'pods' || operation === 'CREATE');
  const own = operation === 'CREATE' ? [resource, `count/${resource}${group && `.${group}`}`] : [];
  const counts = (name: string): boolean => own.includes(name) || (makesPods && USED_BY_PODS.test(name));
  const isScoped = (details.scopes ?? details.scopeSelector) !== undefined;
  return (
    !isScoped &&
    Object.entries(metrics).some(([name, { percentUsed }]) => percentUsed >= NEARLY_FULL_PERCENT && counts(name))
  );
}

/** Admission rules are left out. Reeve's own are evaluated, and any other speaks for itself if it objects. */
function bearsOn(constraint: Constraint, request: AdmissionRequest): boolean {
  if (!isAtLeast(constraint.severity, 'Warning') || constraint.constraintType === 'Admission') return false;
  if (constraint.constraintType === 'ResourceLimit') return isNearlyFullFor(constraint, request);
  return !WITHOUT_PODS.includes(request.resource.resource);
}

function warningOf(shown: ShownConstraint, said?: string): string {
  const level = shown.severity === 'Critical' ? 'CRITICAL' : 'WARNING';
  const text = `[${level}] ${nameOf(shown)}: ${said ?? shown.summary} - ${shown.remediation.summary}`;
  // A warning travels as a header, and the API server drops one that holds a control character.
  return text.replace(/\p{Cc}+/gu, ' ').slice(0, MAX_WARNING_LENGTH);
}

function sightingOf(cause: Cause, object: KubeObject, namespace: string): Sighting {
  const { apiVersion, kind, metadata } = object;
  const owner = controllerOf(metadata);
  const own = { apiVersion, kind, namespace, name: metadata.name ?? '', uid: metadata.uid };
  return {
    ...cause,
    occasion: 'Violated',
    at: Date.now(),
    namespace,
    object: owner ?? own,
    isStored: owner !== undefined,
  };
}

/** Gives the function that words a request's warnings. `report` is told of each real violation, but not in a dry run. */
export function createAdviser(
  replica: Replica,
  report: (sighting: Sighting) => void,
  signal: AbortSignal,
): (request: AdmissionRequest) => Promise<string[]> {
  const { index, privacy, kube, watch, policies, configuration } = replica;
  const cache = new ObjectCache((query, sink) => watch(query, sink, { signal }));
  const http = (): never => {
    throw new Error('the advisory webhook calls no service');
  };
  const sources = { policies, configuration, lookups: { kube: kube.withOwnBudget(), cache, configuration, http } };
  return async (request) => {
    const { namespace, object: given } = request;
    if (!namespace || !isJsonObject(given?.metadata) || given.metadata.deletionTimestamp) return [];
    const object = given as KubeObject;
    const violations = attributeDenial(
      { causes: await auditedViolations(request, sources) },
      index.inNamespace(namespace),
    );
    if (!request.dryRun) for (const cause of violations) report(sightingOf(cause, object, namespace));
    const view = privacy.audienceOf(namespace);
    const objections = await Promise.all(
      violations.map(({ constraint, reason }) => view.showObjection(constraint, reason)),
    );
    const bearing = index
      .inNamespace(namespace, { workload: subjectOf(object) })
      .filter((each) => bearsOn(each, request));
    const warnings = [
      ...objections.map(({ constraint, said }) => warningOf(constraint, said)),
      ...(await view.show(bearing)).map((shown) => warningOf(shown)),
    ];
    const distinct = [...new Set(warnings)];
    const more = distinct.length - MAX_WARNINGS;
    return more > 0
      ? [...distinct.slice(0, MAX_WARNINGS), `and ${more} more: see reeve query -n ${namespace}`]
      : distinct;
  };
}
