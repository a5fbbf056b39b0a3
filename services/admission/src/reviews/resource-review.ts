import type { AdmissionRequest } from '@reeve/api';
import {
  admittedInput,
  changesNothing,
  Screening,
  workFor,
  type AdmittedWork,
  type TickScope,
} from '@reeve/background';
import type { CompiledPolicy, RuleInput } from '@reeve/engine';
import type { KubeClient } from '@reeve/kube';
import type { PolicyCache } from '@reeve/policies';
import type { InstallKey } from '@reeve/requests';
import type { Logger } from '@reeve/runtime';
import type { Publisher } from '../publisher.ts';
import { allow, type Reviewer } from './answer.ts';

export interface ResourceReview extends TickScope {
  kube: KubeClient;
  policies: PolicyCache;
  publisher: Publisher;
  key: InstallKey;
  backgroundUser: string;
  log: Logger;
}

/** A review of a subresource names the kind that is sent to it, such as Eviction. Rules name its parent. */
async function resourceOf(
  { kind, resource, subResource = '' }: AdmissionRequest,
  kube: KubeClient,
): Promise<RuleInput['resource']> {
  if (subResource === '') return { ...kind, plural: resource.resource, subresource: '' };
  const { group, version } = resource;
  const [parent] = await kube.discovery.select((each) => each.plural === resource.resource && each.group === group);
  return { group, version, kind: parent?.kind ?? kind.kind, plural: resource.resource, subresource: subResource };
}

/** Publishes the background work that an operation causes under the policies with this `failurePolicy`. */
export function reviewResources(failurePolicy: CompiledPolicy['failurePolicy'], review: ResourceReview): Reviewer {
  const { kube, policies, log } = review;
  return async (request) => {
    if (request.dryRun) return allow();
    const input = admittedInput(request, await resourceOf(request, kube));
    const candidates = policies
      .candidates('background', input)
      .filter(({ policy }) => policy.failurePolicy === failurePolicy);
    if (candidates.length === 0 || changesNothing(request)) return allow();

    const screening = new Screening(kube, policies.exceptions, (rule, problem) => {
      const { kind } = input.resource;
      log.info(
        { rule: rule.name, kind, name: input.name, problem: kind === 'Secret' ? undefined : problem },
        'conditions cannot be evaluated',
      );
    });
    const context = { ...review, screening };
    const works: AdmittedWork[] = [];
    for (const candidate of candidates) works.push(...(await workFor(candidate, input, context)));
    return works.length === 0 ? allow() : review.publisher.admit(works);
  };
}
