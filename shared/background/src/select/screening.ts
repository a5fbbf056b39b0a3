import type { KubeObject } from '@reeve/api';
import {
  screenExceptions,
  type CompiledException,
  type CompiledPolicy,
  type Lookups,
  type Rule,
  type RuleInput,
  type RuleResult,
} from '@reeve/engine';
import type { Discovery, KubeClient } from '@reeve/kube';
import { inputOf, kindLookups } from '@reeve/lookups';
import { exceptsTargets } from '@reeve/policies';

/** `maybe` is for conditions that look something up, which is left to a worker. */
export type Applicability = 'yes' | 'maybe' | 'no';

const LEFT_TO_WORKER = new Error('this lookup is left to a worker');

/** Decides, before anything is published, whether a rule applies. Of the cluster it reads Namespaces alone, each once. */
export class Screening {
  readonly #discovery: Discovery;
  readonly #lookups: Lookups;
  readonly #exceptions: readonly CompiledException[];
  readonly #onError: (rule: Rule, message: string) => void;

  /** `onError` hears of conditions that cannot be evaluated. As in Kyverno, the rule then does not apply. */
  constructor(
    kube: KubeClient,
    exceptions: readonly CompiledException[],
    onError: (rule: Rule, message: string) => void,
  ) {
    const namespaces = new Map<string, Promise<KubeObject | undefined>>();
    const now = Date.now();
    const defer = (): never => {
      throw LEFT_TO_WORKER;
    };
    this.#discovery = kube.discovery;
    this.#exceptions = exceptions;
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

  async namespace(name: string): Promise<KubeObject | undefined> {
    return this.#lookups.get({ apiVersion: 'v1', kind: 'Namespace', name });
  }

  /** Whether some exception names the rule. An exception may read anything of the input. */
  hasExceptions(policy: CompiledPolicy, rule: Rule): boolean {
    return this.#exceptions.some((exception) => exception.covers(policy.ref, rule));
  }

  /** Match, exceptions and conditions. Rejects when a Namespace that the match needs cannot be read. */
  async applies(
    policy: CompiledPolicy,
    rule: Rule,
    input: RuleInput,
    onExcused?: (result: RuleResult) => void,
  ): Promise<Applicability> {
    const lookups = this.#lookups;
    if (!(await rule.matcher.matches(input, lookups))) return 'no';
    try {
      const exceptions = exceptsTargets(rule) ? [] : this.#exceptions;
      const screened = await screenExceptions(policy, rule, input, { lookups, exceptions });
      const outcome = 'result' in screened ? screened.result : await rule.conditions(input, lookups, screened.waivers);
      if ('result' in screened && screened.result.exceptions) onExcused?.(screened.result);
      if (outcome.status === 'error') this.#onError(rule, outcome.message);
      return outcome.status === 'pass' && !('result' in screened) ? 'yes' : 'no';
    } catch (error) {
      if (error === LEFT_TO_WORKER) return 'maybe';
      throw error;
    }
  }

  /** Whether a trigger that is going may have outputs, which can be older than an exception. */
  async mayHaveOutputs(policy: CompiledPolicy, rule: Rule, input: RuleInput): Promise<boolean> {
    if (this.hasExceptions(policy, rule)) return rule.matcher.matches(input, this.#lookups);
    return (await this.applies(policy, rule, input)) !== 'no';
  }
}
