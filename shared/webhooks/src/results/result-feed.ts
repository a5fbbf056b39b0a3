import type { RuleInput, RuleResult } from '@reeve/engine';
import type { JsonObject } from '@reeve/json';
import { SecretValues } from '@reeve/lookups';

/** What rules said of one request. A rule that cannot change the answer may come later, in an outcome of its own. */
export interface Outcome {
  input: RuleInput;
  /** Of a blocked request, only those that blocked it. No message holds a Secret's value. */
  results: readonly RuleResult[];
  blocked: boolean;
  /** From a mutating webhook: the object as its rules left it. */
  mutated?: JsonObject;
}

function withoutSecretValues(outcome: Outcome): Outcome {
  const { resource, object, request } = outcome.input;
  if (resource.kind !== 'Secret') return outcome;
  const secrets = new SecretValues();
  for (const version of [object, request?.oldObject, outcome.mutated]) secrets.notice(version, 'Secret');
  return { ...outcome, results: outcome.results.map((each) => secrets.redactVerdict(each)) };
}

/** Hands outcomes to Events and to reports, after the answers have left. A dry run has none. */
export class ResultFeed {
  readonly #listeners: ((outcome: Outcome) => void)[] = [];
  readonly #onError: (error: unknown) => void;
  #waiting: Outcome[] = [];

  constructor(onError: (error: unknown) => void) {
    this.#onError = onError;
  }

  /** The listener must return at once, and bound whatever it keeps. */
  subscribe(listener: (outcome: Outcome) => void): void {
    this.#listeners.push(listener);
  }

  publish(outcome: Outcome): void {
    if (outcome.results.length === 0 || outcome.input.request?.dryRun) return;
    if (this.#waiting.push(outcome) === 1) setImmediate(() => this.#flush());
  }

  #flush(): void {
    const outcomes = this.#waiting.map(withoutSecretValues);
    this.#waiting = [];
    for (const listener of this.#listeners) {
      for (const outcome of outcomes) {
        try {
          listener(outcome);
        } catch (error) {
          this.#onError(error);
        }
      }
    }
  }
}
