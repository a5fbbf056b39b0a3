import { describeObject, type KubeObject } from '@reeve/api';
import type { KyvernoController } from '@reeve/install';
import { isSamePolicy, parsePauses, type PausedPolicy } from './pauses.ts';

/** Why Reeve makes no writes for one policy, or for any. */
export interface Hold {
  cause: 'pause' | 'unreadable' | 'kyverno';
  /** Absent when every policy is held. */
  policy?: PausedPolicy;
  reason: string;
}

/** Pauses that cannot be read hold everything, since any of them may be meant to prevent a deletion. */
export function pauseHolds(configMap: KubeObject | undefined): Hold[] {
  const { namespace, name } = configMap?.metadata ?? {};
  const holds = parsePauses(configMap)?.map(({ policy, since, reason }): Hold => {
    const subject = policy ? describeObject(policy) : 'every policy';
    return {
      cause: 'pause',
      policy,
      reason: `${subject} has been paused since ${since}${reason ? `: ${reason}` : ''}`,
    };
  });
  return holds ?? [{ cause: 'unreadable', reason: `the pauses in the ConfigMap ${namespace}/${name} cannot be read` }];
}

export function kyvernoHold(controller: KyvernoController, { metadata }: KubeObject): Hold {
  const lease = `${metadata.namespace}/${metadata.name}`;
  return { cause: 'kyverno', reason: `Kyverno's ${controller} controller holds the Lease ${lease}` };
}

/** Without a policy, only a hold on everything counts. */
export function holdOn(holds: readonly Hold[], policy?: PausedPolicy): Hold | undefined {
  return holds.find((hold) => !hold.policy || isSamePolicy(hold.policy, policy));
}
