import { describeObject } from '@reeve/api';
import { aggregationLabel } from '@reeve/install';
import { isJsonObject, jsonEquals, type JsonObject } from '@reeve/json';
import { conditionsOf, isClassic, withFindings, type StoredPolicy } from '@reeve/policies';
import type { FailingRequest } from '@reeve/requests';

const TYPE = 'BackgroundHealthy';

/** What is wrong with one policy's background work. */
export interface Troubles {
  requests?: { failing: number; parked: number; latest: FailingRequest };
  /** Why its triggers cannot be gone through. */
  pass?: string;
  forbiddenKinds?: Iterable<string>;
}

function describeRequests({ failing, parked, latest }: NonNullable<Troubles['requests']>): string {
  const count = `${failing} ${failing === 1 ? 'request is' : 'requests are'} failing, ${parked} parked.`;
  return `${count} Latest, for ${describeObject(latest.trigger)}: ${latest.error}`;
}

function describeForbidden(kinds: Iterable<string>): string {
  const remedy = `grant list and watch with a ClusterRole labelled ${aggregationLabel('background')}="true"`;
  return `Reeve is forbidden to watch ${[...kinds].sort().join(', ')}, so it polls: ${remedy}`;
}

/** The policy's status with a condition for its troubles, or without one if it has none. `undefined` if it is so already. */
export function statusShowing(
  policy: StoredPolicy,
  { requests, pass, forbiddenKinds }: Troubles,
): JsonObject | undefined {
  const parts = [forbiddenKinds && describeForbidden(forbiddenKinds), pass, requests && describeRequests(requests)];
  const message = parts.filter(Boolean).join('. ');
  const stored = conditionsOf(policy) as JsonObject[];
  const shown = stored.filter(({ type }) => type === TYPE);
  const wanted = message ? withFindings(shown, [{ type: TYPE, holds: false, message }], policy.generation) : [];
  if (jsonEquals(wanted, shown)) return undefined;
  // Admission's leader puts its own conditions first, and keeps the rest.
  const conditions = [...stored.filter(({ type }) => type !== TYPE), ...wanted];
  const status = isJsonObject(policy.status) ? policy.status : {};
  if (isClassic(policy.ref)) return { ...status, conditions };
  return {
    ...status,
    conditionStatus: { ...(isJsonObject(status.conditionStatus) && status.conditionStatus), conditions },
  };
}
