import type { CompiledPolicy } from '@reeve/engine';
import { canonicalJson } from '@reeve/json';
import type { Discovery } from '@reeve/kube';
import { describeProblems, isClassic, stageOf, type StoredPolicy } from '@reeve/policies';
import { FAMILIES, placementOf } from '../families.ts';
import type { Settings } from '../settings.ts';
import { celDemand } from './cel-demand.ts';
import { classicDemand } from './classic-demand.ts';
import type { Demand, MatchCondition } from './demand.ts';
import { checkWebhook, webhookFor, type Registration, type Webhook } from './webhooks.ts';

export interface Examination {
  demands: Demand[];
  /** What keeps the policy from being enforced. */
  obstacle?: string;
}

export interface ExaminerOptions {
  discovery: Discovery;
  settings: Pick<Settings, 'forceFailurePolicyIgnore' | 'protectManagedResources'>;
  objectionTo(webhook: Webhook): Promise<string | undefined>;
}

const MAX_KEPT_TRIALS = 10_000;

/** Works out what each version of a policy asks of the webhooks. Nothing that one asks can get another's refused. */
export class Examiner {
  readonly #options: ExaminerOptions;
  readonly #trials = new Map<string, Promise<string | undefined>>();
  #known = new WeakMap<CompiledPolicy, Examination>();

  constructor(options: ExaminerOptions) {
    this.#options = options;
  }

  /** To be called when the served kinds may have changed. */
  forget(): void {
    this.#options.discovery.forget();
    this.#known = new WeakMap();
  }

  async examine(stored: StoredPolicy, registration: Registration): Promise<Examination> {
    const { compiled: policy, ref } = stored;
    if (!policy) return { demands: [], obstacle: describeProblems(stored.problems) };
    if (!policy.admission || policy.mode !== 'Kubernetes') return { demands: [] };
    if (registration.names.exemptNamespaces.includes(ref.namespace ?? '')) {
      return { demands: [], obstacle: `the webhooks do not cover the namespace ${ref.namespace}` };
    }
    const known = this.#known;
    const examination = known.get(policy) ?? (await this.#vet(await this.#demandsOf(policy, stored), registration));
    known.set(policy, examination);
    return examination;
  }

  /** Why the API server would refuse these conditions. */
  objectionToConditions(matchConditions: MatchCondition[], registration: Registration): Promise<string | undefined> {
    if (matchConditions.length === 0) return Promise.resolve(undefined);
    return this.#try({ ...checkWebhook('policies', registration), matchConditions });
  }

  async #demandsOf(policy: CompiledPolicy, { spec }: StoredPolicy): Promise<Demand[]> {
    const { discovery, settings } = this.#options;
    const placement = placementOf(policy, spec, settings.forceFailurePolicyIgnore);
    const demands: Demand[] = [];
    for (const family of FAMILIES.filter(({ kinds }) => kinds.includes(policy.ref.kind))) {
      const rules = policy.rules.filter((rule) => family.stages.some((stage) => stage === stageOf(rule)));
      if (rules.length === 0) continue;
      const demand = isClassic(policy.ref)
        ? await classicDemand(policy, spec, rules, { discovery, guardsOutputs: settings.protectManagedResources })
        : celDemand(policy, spec);
      if (demand.rules.length + demand.interests.length > 0) demands.push({ family, policy, ...placement, ...demand });
    }
    return demands;
  }

  /** Conditions that the API server cannot compile, such as those that use Kyverno's libraries, are left to the engine. */
  async #vet(asked: Demand[], registration: Registration): Promise<Examination> {
    const plain = { ...registration, selectors: {}, conditions: [] };
    const objectionTo = (demand: Demand): Promise<string | undefined> => {
      const anonymous = { ...demand, policy: { ...demand.policy, ref: { ...demand.policy.ref, name: 'trial' } } };
      return this.#try(webhookFor([anonymous], 'trial.reeve.svc', plain));
    };
    const demands: Demand[] = [];
    for (const demand of asked) {
      const isAllOurs = demand.rules.length === 0 && demand.conditions.length === 0;
      const vetted = isAllOurs || (await objectionTo(demand)) === undefined ? demand : { ...demand, conditions: [] };
      const objection = vetted === demand ? undefined : await objectionTo(vetted);
      if (objection !== undefined) return { demands: [], obstacle: `the API server refuses its webhook: ${objection}` };
      demands.push(vetted);
    }
    return { demands };
  }

  #try(webhook: Webhook): Promise<string | undefined> {
    const key = canonicalJson({ ...webhook, clientConfig: undefined });
    let trial = this.#trials.get(key);
    if (!trial) {
      if (this.#trials.size >= MAX_KEPT_TRIALS) this.#trials.clear();
      this.#trials.set(key, (trial = this.#options.objectionTo(webhook)));
      trial.catch(() => this.#trials.delete(key));
    }
    return trial;
  }
}
