import type { InstallNames } from '@reeve/install';
import { AccountAccess, type KubeClient } from '@reeve/kube';
import { policyObjectRef, replaceStatus, type StoredPolicy } from '@reeve/policies';
import { messageOf, Slots, type Logger } from '@reeve/runtime';
import { newStatusOf } from './policy-status.ts';

const WRITES_AT_A_TIME = 8;
/** For this long, what the API server said of a permission is taken to hold. */
const ACCESS_MEMORY_MS = 5_000;

/** Writes the status of policies. One that cannot be written holds up no other. */
export class StatusWriter {
  readonly #options: { kube: KubeClient; names: InstallNames; log: Logger };
  readonly #slots = new Slots(WRITES_AT_A_TIME);
  /** Versions whose status has been written, so that a round before the echo repeats nothing. */
  readonly #replaced = new WeakSet<StoredPolicy>();
  #reader: { access: AccountAccess; since: number } | undefined;

  constructor(options: { kube: KubeClient; names: InstallNames; log: Logger }) {
    this.#options = options;
  }

  /** Resolves with whether to look again soon: a write failed, or a policy waits for a permission. */
  async write(verdicts: readonly { policy: StoredPolicy; obstacle?: string }[]): Promise<boolean> {
    const { kube, log } = this.#options;
    const access = this.#access();
    let isUnsettled = false;
    const missing: AccountAccess['missing'] = async (wanted) => {
      const lacking = await access.missing(wanted);
      isUnsettled ||= lacking.length > 0;
      return lacking;
    };
    const writes = verdicts.map(async ({ policy, obstacle }) => {
      try {
        const status = this.#replaced.has(policy) ? undefined : await newStatusOf(policy, obstacle, { missing });
        if (!status) return;
        await this.#slots.run(() => replaceStatus(kube, policyObjectRef(policy.ref), policy.resourceVersion, status));
        this.#replaced.add(policy);
      } catch (error) {
        isUnsettled = true;
        log.warn({ policy: policy.key, problem: messageOf(error) }, "could not write a policy's status");
      }
    });
    await Promise.all(writes);
    return isUnsettled;
  }

  #access(): AccountAccess {
    const { kube, names } = this.#options;
    if (!this.#reader || performance.now() - this.#reader.since >= ACCESS_MEMORY_MS) {
      const access = new AccountAccess(kube, names.namespace, names.serviceAccounts.reports);
      this.#reader = { access, since: performance.now() };
    }
    return this.#reader.access;
  }
}
