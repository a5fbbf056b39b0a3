import type { KubeObject } from '@reeve/api';
import type { Lookups, Rule, RuleInput } from '@reeve/engine';
import type { Discovery, KubeClient } from '@reeve/kube';
import { inputOf, kindLookups } from '../cluster/kinds.ts';

/** `maybe` is for conditions that look something up, which is left to a worker. */
export type Applicability = 'yes' | 'maybe' | 'no';

const LEFT_TO_WORKER = new Error('this lookup is left to a worker');

/** Decides, before anything is published, whether a rule applies. Of the cluster it reads Namespaces alone, each once. */
export class Screening {
  readonly #discovery: Discovery;
  readonly #lookups: Lookups;
  readonly #onError: (rule: Rule, message: string) => void;

  /** `onError` hears of conditions that cannot be evaluated. As in Kyverno, the rule then does not apply. */
  constructor(kube: KubeClient, onError: (rule: Rule, message: string) => void) {
    const namespaces = new Map<string, Promise<KubeObject | undefined>>();
    const now = Date.now();
    const defer = (): never => {
      throw LEFT_TO_WORKER;
    };
    this.#discovery = kube.discovery;
    this.#onError = onError;
    this.#lookups = {
      ...kindLookups(kube.discovery),
      get(ref) {
        if (ref.apiVersion !== 'v1' || ref.kind !== 'Namespace') defer();
        const namespace = namespaces.get(ref.name) ?? kube.get(ref);
        namespaces.set(ref.name, namespace);
        return namespace;
      },
      list: defer,
      call: defer,
      http: defer,
      globalEntry: defer,
      image: defer,
      seed: defer,
      now: () => now,
    };
  }

  /** An existing object, as rules see it. */
  async inputOf(object: KubeObject): Promise<RuleInput> {
    return inputOf(object, await this.#discovery.resolve(object));
  }

  /** Rejects when a Namespace that the match needs cannot be read. */
  async applies(rule: Rule, input: RuleInput): Promise<Applicability> {
    if (!(await rule.matcher.matches(input, this.#lookups))) return 'no';
    try {
      const outcome = await rule.conditions(input, this.#lookups);
      if (outcome.status === 'error') this.#onError(rule, outcome.message);
      return outcome.status === 'pass' ? 'yes' : 'no';
    } catch (error) {
      if (error === LEFT_TO_WORKER) return 'maybe';
      throw error;
    }
  }
}
