import type { AdmittedWork } from '@reeve/background';
import { MessageTooLargeError, Outbox } from '@reeve/bus';
import { policyToken, type RequestStore, type UpdateRequest } from '@reeve/requests';
import { messageOf, type Runtime } from '@reeve/runtime';
import { allow, deny, tryAgain, type Answer } from '@reeve/webhooks';

export interface PublisherOptions {
  timeoutMs: number;
  outboxBytes: number;
}

/** How long a stopping replica goes on trying to empty its outbox. */
const LAST_CHANCE_MS = 3_000;

/** Makes work durable before its operation is admitted, and decides the answer when it cannot. */
export class Publisher {
  readonly #store: RequestStore;
  readonly #timeoutMs: number;
  readonly #outbox: Outbox<UpdateRequest>;
  readonly #log: Runtime['log'];
  readonly #count: (result: 'stored' | 'outbox' | 'refused' | 'left_to_tick' | 'lost') => void;

  constructor(store: RequestStore, options: PublisherOptions, { log, metrics, lifetime }: Runtime) {
    this.#store = store;
    this.#timeoutMs = options.timeoutMs;
    this.#log = log;
    const publish = (request: UpdateRequest): Promise<unknown> => store.publish(request, 'live');
    const outbox = (this.#outbox = new Outbox(publish, options.outboxBytes, ({ id, policy, trigger }) => {
      this.#count('lost');
      log.error({ id, policy: policyToken(policy), trigger }, 'an admitted request is too large for NATS');
    }));
    const results = metrics.counter(
      'admitted_requests_total',
      'UpdateRequests from admission, by what became of them',
      ['result'],
    );
    this.#count = (result) => results.inc({ result });
    // An alert on an increase would miss a series that first appears at 1.
    for (const result of ['refused', 'lost']) results.inc({ result }, 0);
    metrics.gauge('outbox_requests', 'Admitted UpdateRequests that wait for NATS', [], (gauge) =>
      gauge.set(outbox.size),
    );

    const stop = outbox.start();
    lifetime.onEnd(async () => {
      await stop(LAST_CHANCE_MS);
      if (outbox.size > 0) log.error({ requests: outbox.size }, 'stopping with requests that NATS never stored');
    });
  }

  async admit(works: AdmittedWork[]): Promise<Answer> {
    const outcomes = await Promise.all(works.map(async (work) => ({ work, error: await this.#publish(work.request) })));
    const unstored = outcomes.filter(({ error }) => error !== undefined);
    const blocking = unstored.find(({ work }) => !work.recoverable && work.policy.failurePolicy === 'Fail');
    if (!blocking) return allow(unstored.map(({ work, error }) => this.#admitUnstored(work, error)));

    // What was stored for other policies is never confirmed, and so never runs.
    this.#count('refused');
    const cause = `the background work of policy ${blocking.work.policy.ref.name} could not be stored: ${messageOf(blocking.error)}`;
    return blocking.error instanceof MessageTooLargeError ? deny(cause) : tryAgain(`${cause}. Please retry`);
  }

  /** Resolves with the error, if NATS has not acknowledged the request by the deadline. */
  async #publish(request: UpdateRequest): Promise<unknown> {
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(), this.#timeoutMs);
    const late = new Promise<Error>((resolve) => {
      deadline.signal.onabort = () =>
        setImmediate(() => resolve(new Error(`NATS did not answer within ${this.#timeoutMs / 1000} s`)));
    });
    const attempt = async (): Promise<undefined> => {
      await this.#store.bus.awaitConnection(deadline.signal);
      await this.#store.publish(request, 'live', this.#timeoutMs);
    };
    const error = await Promise.race([attempt().catch((cause: unknown) => cause), late]);
    clearTimeout(timer);
    const about = {
      id: request.id,
      policy: policyToken(request.policy),
      trigger: request.trigger,
      cause: request.cause,
    };
    if (error === undefined) {
      this.#count('stored');
      this.#log.info(about, 'published');
    } else {
      this.#log.warn({ ...about, problem: messageOf(error) }, 'could not publish');
    }
    return error;
  }

  /** Returns the warning for the person who asked. */
  #admitUnstored({ request, policy, recoverable }: AdmittedWork, error: unknown): string {
    const queued = !(error instanceof MessageTooLargeError) && this.#outbox.add(request);
    this.#count(queued ? 'outbox' : recoverable ? 'left_to_tick' : 'lost');
    const fate = queued ? 'is delayed' : recoverable ? 'waits for the next tick' : 'will not be done';
    return `the background work of policy ${policy.ref.name} ${fate}: ${messageOf(error)}`;
  }
}
