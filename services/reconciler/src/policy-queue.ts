import { policyPassActors, type PolicyPassActor } from '@reeve/machines';
import { messageOf, Slots, type Runtime } from '@reeve/runtime';

const CONCURRENT_PASSES = 4;

/** The policies that wait for a pass, each once, under their prefixed keys. */
export class PolicyQueue {
  readonly #actors = new Map<string, PolicyPassActor>();
  readonly #createActor: (key: string) => PolicyPassActor;
  #closed = false;

  constructor(pass: (key: string, signal: AbortSignal) => Promise<void>, { log, metrics }: Runtime) {
    const slots = new Slots(CONCURRENT_PASSES);
    const failures = metrics.counter('policy_pass_failures_total', "Passes over a policy's triggers that failed");
    this.#createActor = policyPassActors({
      pass,
      requestSlot: (key, grant) => slots.request(key, grant),
      releaseSlot: (key) => slots.release(key),
      onError(policy, error, attempts) {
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
