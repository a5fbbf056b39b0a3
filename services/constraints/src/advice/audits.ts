import type { AdmissionRequest } from '@reeve/api';
import { admittedInput } from '@reeve/background';
import type { DenialCause } from '@reeve/denials';
import { validateObject, type Candidate, type Lookups, type RuleInput } from '@reeve/engine';
import { liveLookups, type LookupSources } from '@reeve/lookups';
import type { Replica } from '../replica.ts';

export type AuditSources = Pick<Replica, 'policies' | 'configuration'> & { lookups: LookupSources };

const WITHIN_MS = 2_000;

/** Answers for the object's own Namespace alone. Any other answer could reach the requester, who may have no right to it. */
function confined(live: Lookups, namespace: string, refuse: () => never): Lookups {
  return {
    ...live,
    get: (ref, subresource) =>
      ref.apiVersion === 'v1' && ref.kind === 'Namespace' && ref.name === namespace && !subresource
        ? live.get(ref)
        : refuse(),
    list: refuse,
    call: refuse,
    http: refuse,
    globalEntry: refuse,
    image: refuse,
    registry: { digestOf: refuse, verify: refuse },
  };
}

async function auditsOf(
  candidate: Candidate,
  input: RuleInput,
  live: Lookups,
  sources: AuditSources,
): Promise<DenialCause[]> {
  const seen = { refusal: false };
  const lookups = confined(live, input.namespace, () => {
    seen.refusal = true;
    throw new Error('the advisory webhook looks nothing up');
  });
  try {
    const results = await validateObject(candidate, input, { lookups, exceptions: sources.policies.exceptions });
    // A rule may have turned the refusal into a default, and judged by that.
    if (seen.refusal) return [];
    return results
      .filter(({ status, enforcement }) => status === 'fail' && !enforcement?.deny)
      .map(({ policy: { ref, uid }, rule, message }) => ({
        policy: { ...ref, uid },
        rule: rule.name,
        madeFrom: rule.madeFrom,
        status: 'fail',
        message,
      }));
  } catch {
    return [];
  }
}

/**
 * The rules that a request breaks and is let through by. One that refuses it says so itself. A policy whose verdict
 * takes a lookup, or the requester's roles, is left out, so that nothing is said that may be untrue.
 */
export async function auditedViolations(request: AdmissionRequest, sources: AuditSources): Promise<DenialCause[]> {
  const { group, version, kind } = request.kind;
  const input = admittedInput(request, { group, version, kind, plural: request.resource.resource, subresource: '' });
  const { policies, configuration } = sources;
  if (configuration.current.isFiltered(input) || configuration.current.isExcluded(request.userInfo)) return [];
  const candidates = policies
    .candidates('validate', input)
    .filter(({ rules }) => !rules.some(({ matcher }) => matcher.readsRoles));
  const live = liveLookups(sources.lookups, { withinMs: WITHIN_MS });
  return (await Promise.all(candidates.map((candidate) => auditsOf(candidate, input, live, sources)))).flat();
}
