import type { RunAccount, Written } from '@reeve/background';
import { recordFailure, recordWrite, type EventRecorder } from '@reeve/events';
import { isGenerateRule } from '@reeve/policies';
import type { ResultSender } from '@reeve/reporting';
import type { Lane, UpdateRequest } from '@reeve/requests';

/** A run with more results than this is a fan-out, whoever caused it. */
const MAX_LIVE_RESULTS = 20;

/** Tells the cluster's users what runs did: in Events, and through the reports service. */
export class RunNews {
  readonly #events: EventRecorder;
  readonly #sender: ResultSender;

  constructor(events: EventRecorder, sender: ResultSender) {
    this.#events = events;
    this.#sender = sender;
  }

  wrote({ policy }: UpdateRequest, { action, rule, object }: Written): void {
    if (action === 'delete') return;
    recordWrite(this.#events, { source: action === 'mutate' ? 'mutate' : 'generate', policy, rule }, object);
  }

  /** Only the first failure of a request has an Event. */
  ended({ policy, trigger, failure }: UpdateRequest, lane: Lane, { results, failures }: RunAccount): void {
    const pace = lane === 'bulk' || results.length > MAX_LIVE_RESULTS ? 'bulk' : 'live';
    for (const { subject, result } of results) this.#sender.send({ subject }, [result], pace);
    for (const { rule, message } of failure ? [] : failures) {
      const source = isGenerateRule(rule) ? 'generate' : 'mutate';
      recordFailure(this.#events, { source, policy, rule: rule.name }, trigger, message);
    }
  }
}
