import type { ObjectMeta } from '@reeve/api';
import type { CompiledException, CompiledPolicy, PolicyRef } from '@reeve/engine';
import type { KubeClient } from '@reeve/kube';
import {
  definitionRef,
  describeProblems,
  policyObjectRef,
  toStoredPolicy,
  stillTracks,
  type PolicyCache,
  type StoredPolicy,
} from '@reeve/policies';
import { policyToken, RunError } from '@reeve/requests';
import { FreshReads } from './fresh-reads.ts';
import type { Claim } from './outputs/origin.ts';

function runnable(policy: StoredPolicy | undefined): CompiledPolicy | undefined {
  if (policy && !policy.compiled)
    throw new RunError(`the policy cannot be run: ${describeProblems(policy.problems)}`, { terminal: true });
  return policy?.compiled;
}

/** The policies as a run sees them: from the cache where that is enough, and live where being wrong would delete. */
export class PolicySource {
  readonly #cache: PolicyCache;
  readonly #definitions = new WeakMap<CompiledPolicy, string>();
  readonly #definitionReads = new FreshReads<ObjectMeta | undefined>();

  constructor(cache: PolicyCache) {
    this.#cache = cache;
  }

  /** `undefined` only on the server's word that the policy is gone. */
  async current(kube: KubeClient, ref: PolicyRef): Promise<CompiledPolicy | undefined> {
    return runnable(this.#cache.get(policyToken(ref))) ?? this.live(kube, ref);
  }

  async live(kube: KubeClient, ref: PolicyRef): Promise<CompiledPolicy | undefined> {
    try {
      const object = await kube.get(policyObjectRef(ref));
      return runnable(object && toStoredPolicy(object, this.#cache.get(policyToken(ref))));
    } catch (error) {
      // A kind that is not served has no objects, but only its CRD's absence proves that it is not served.
      if (!(await this.#readDefinition(kube, ref))) return undefined;
      throw error;
    }
  }

  /** The UID of the CRD, unless that is going or gone. While the policy exists, it cannot change. */
  async definition(kube: KubeClient, ref: PolicyRef, policy: CompiledPolicy | undefined): Promise<string | undefined> {
    const known = policy && this.#definitions.get(policy);
    if (known) return known;
    const { uid, deletionTimestamp } = (await this.#readDefinition(kube, ref)) ?? {};
    if (uid === undefined || deletionTimestamp) return undefined;
    if (policy) this.#definitions.set(policy, uid);
    return uid;
  }

  get exceptions(): readonly CompiledException[] {
    return this.#cache.exceptions;
  }

  isLive(claim: Claim): boolean {
    return stillTracks(this.#cache.get(policyToken(claim.policy))?.compiled, claim.rule);
  }

  /** The API server decodes the whole schema for each read of a CRD, which costs it more than a run's write. */
  #readDefinition(kube: KubeClient, ref: PolicyRef): Promise<ObjectMeta | undefined> {
    return this.#definitionReads.get(ref.kind, () => kube.metadataOf(definitionRef(ref)));
  }
}
