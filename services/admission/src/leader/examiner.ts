import { setImmediate as nextTurn } from 'node:timers/promises';
import type { CompiledPolicy } from '@reeve/engine';
import type { Discovery } from '@reeve/kube';
import { describeProblems, isClassic, stagesOf, type StoredPolicy } from '@reeve/policies';
import { messageOf } from '@reeve/runtime';
import { FAMILIES, placementOf } from '@reeve/webhooks';
import type { Settings } from '../settings.ts';
import { celDemand } from './cel-demand.ts';
import { classicDemand } from './classic-demand.ts';
import type { Demand } from './demand.ts';
import { webhookFor, type Registration, type Webhook } from './webhooks.ts';

export interface Examination {
  demands: Demand[];
  /** What keeps the policy from being enforced. */
  obstacle?: string;
}

export type Examined = Examination & { policy: StoredPolicy };

export interface ExaminerOptions {
  discovery: Pick<Discovery, 'select' | 'forget'>;
  settings: Pick<Settings, 'forceFailurePolicyIgnore' | 'protectManagedResources'>;
  objectionTo(webhook: Webhook): Promise<string | undefined>;
}

const AT_A_TIME = 32;

/** The API server did not answer, which says nothing of the policy that was being examined. */
class Outage extends Error {}

const asOutage = (cause: unknown): Promise<never> => Promise.reject(new Outage(messageOf(cause), { cause }));

/** Works out what each version of a policy asks of the webhooks. Nothing that one asks can get another's refused. */
export class Examiner {
  readonly #options: ExaminerOptions;
  #known = new WeakMap<CompiledPolicy, Examination>();

  constructor(options: ExaminerOptions) {
    this.#options = options;
  }

  /** To be called when the served kinds may have changed. */
  forget(): void {
    this.#options.discovery.forget();
    this.#known = new WeakMap();
  }

  /** A few at a time, since the process has reviews to answer meanwhile. */
  async examineAll(policies: readonly StoredPolicy[], registration: Registration): Promise<Examined[]> {
    const examined: Examined[] = [];
    const examineOne = async (policy: StoredPolicy): Promise<Examined> => ({
      policy,
      ...(await this.examine(policy, registration)),
    });
    for (let start = 0; start < policies.length; start += AT_A_TIME) {
      if (start > 0) await nextTurn();
      examined.push(...(await Promise.all(policies.slice(start, start + AT_A_TIME).map(examineOne))));
    }
    return examined;
  }

  /** Rejects only when the API server does not answer: taking that for an obstacle would unregister a sound policy. */
  async examine(stored: StoredPolicy, registration: Registration): Promise<Examination> {
    const { compiled: policy, ref } = stored;
    if (!policy) return { demands: [], obstacle: describeProblems(stored.problems) };
    if (!policy.admission || policy.mode !== 'Kubernetes') return { demands: [] };
    if (registration.names.exemptNamespaces.includes(ref.namespace ?? '')) {
      return { demands: [], obstacle: `the webhooks do not cover the namespace ${ref.namespace}` };
    }
    const known = this.#known;
    const examination = known.get(policy) ?? (await this.#examineAnew(policy, stored, registration));
    known.set(policy, examination);
    return examination;
  }

  async #examineAnew(policy: CompiledPolicy, stored: StoredPolicy, registration: Registration): Promise<Examination> {
    try {
      return await this.#vet(await this.#demandsOf(policy, stored), registration);
    } catch (error) {
      if (error instanceof Outage) throw error;
      return { demands: [], obstacle: `its webhook cannot be worked out: ${messageOf(error)}` };
    }
  }

  async #demandsOf(policy: CompiledPolicy, { spec }: StoredPolicy): Promise<Demand[]> {
    const { settings } = this.#options;
    const discovery: Pick<Discovery, 'select'> = {
      select: (test) => this.#options.discovery.select(test).catch(asOutage),
    };
    const placement = placementOf(policy, spec, settings.forceFailurePolicyIgnore);
    const demands: Demand[] = [];
    for (const family of FAMILIES.filter(({ kinds }) => kinds.includes(policy.ref.kind))) {
      const rules = policy.rules.filter((rule) => family.stages.some((stage) => stagesOf(rule).includes(stage)));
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
      return this.#options.objectionTo(webhookFor([anonymous], 'trial.reeve.svc', plain)).catch(asOutage);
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
}
