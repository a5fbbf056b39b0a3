import { policyPassActors, type PolicyPassActor } from '@reeve/machines';
import { messageOf, Slots, type Runtime } from '@reeve/runtime';

const CONCURRENT_PASSES = 4;
/** By this attempt a pass has been failing for some seconds. */
const LASTING_ATTEMPTS = 10;

/** The policies that wait for a pass, each once, under their prefixed keys. */
export class PolicyQueue {
  /** Why passes keep failing, by policy, until one succeeds. */
  readonly problems = new Map<string, string>();
  readonly #actors = new Map<string, PolicyPassActor>();
  readonly #createActor: (key: string) => PolicyPassActor;
  #closed = false;

  constructor(pass: (key: string, signal: AbortSignal) => Promise<void>, { log, metrics }: Runtime) {
    const slots = new Slots(CONCURRENT_PASSES);
    const failures = metrics.counter('policy_pass_failures_total', "Passes over a policy's triggers that failed");
    this.#createActor = policyPassActors({
      pass: (key, signal) => pass(key, signal).then(() => void this.problems.delete(key)),
      requestSlot: (key, grant) => slots.request(key, grant),
      releaseSlot: (key) => slots.release(key),
      onError: (policy, error, attempts) => {
        if (attempts >= LASTING_ATTEMPTS) this.problems.set(policy, messageOf(error));
        failures.inc();
        log.warn({ policy, attempts, problem: messageOf(error) }, "could not publish all of a policy's requests");
      },
    });
  }

  add(key: string): void {
    if (this.#closed) return;
    const waiting = this.#actors.get(key);
    if (waiting) return waiting.send({ type: 'QUEUED' });
    const actor = this.#createActor(key);
    this.#actors.set(key, actor);
    actor.subscribe({ complete: () => this.#actors.delete(key) });
    actor.start();
  }

  close(): void {
    this.#closed = true;
    for (const actor of [...this.#actors.values()]) actor.stop();
  }
}
