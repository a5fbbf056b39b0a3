import type { KubeClient } from '@reeve/kube';
import { policyObjectRef, type PolicyCache } from '@reeve/policies';
import { policyToken, type Delivery, type UpdateRequest } from '@reeve/requests';

type Version = Pick<UpdateRequest['policy'], 'uid' | 'generation'>;

/** A watch that is this far behind is broken, and the request should show as failing. */
const PATIENCE_MS = 30_000;

/** Without a UID, a version stands for "the policy is gone". */
function includes(known: Version | undefined, wanted: Version): boolean {
  return known?.uid === wanted.uid && (known?.generation ?? 0) >= (wanted.generation ?? 0);
}

/** Keeps a request from running on an older version of its policy than the one that caused it. */
export class PolicyGate {
  readonly #policies: PolicyCache;

  constructor(policies: PolicyCache) {
    this.#policies = policies;
  }

  isBehind({ request }: Delivery): boolean {
    return !includes(this.#policies.get(policyToken(request.policy)), request.policy);
  }

  /** Resolves once the cache agrees with a live read, which may be that the policy is gone or was replaced. */
  async catchUp(kube: KubeClient, { policy }: UpdateRequest, signal: AbortSignal): Promise<void> {
    const key = policyToken(policy);
    const before = this.#policies.get(key);
    const live = await kube.metadataOf(policyObjectRef(policy));
    const caughtUp = (): boolean => {
      const cached = this.#policies.get(key);
      // The policy may be replaced again meanwhile, and the version that was read then never shows.
      const movedOn = cached?.uid !== before?.uid && cached?.uid !== live?.uid;
      return movedOn || includes(cached, live ?? {});
    };
    try {
      await this.#policies.changed.until(caughtUp, AbortSignal.any([signal, AbortSignal.timeout(PATIENCE_MS)]));
    } catch (cause) {
      throw new Error("this worker's watch on policies is behind", { cause });
    }
  }
}
