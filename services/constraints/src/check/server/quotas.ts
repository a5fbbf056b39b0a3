import type { KubeObject } from '@reeve/api';
import type { ApiResource } from '@reeve/kube';
import { addQuantities, compareQuantities, formatQuantity, subtractQuantities } from '@reeve/units';
import { originKey, type Finding, type Origin } from '../finding.ts';
import { amountsAt, sumOf, times, ZERO, type Amounts } from './amounts.ts';
import { isInScope, unspecifiedIn, usageOf } from './quota-usage.ts';

/** Objects that would come. A negative count is for those that they replace. */
export interface Demand {
  object: KubeObject;
  served: Pick<ApiResource, 'group' | 'plural'>;
  count: number;
}

export interface Headroom {
  origin: Origin;
  resource: string;
  hard: string;
  /** With what the manifest's earlier objects take. */
  used: string;
  requested: string;
  /** Afterwards. It is negative when the demand does not fit. */
  remaining: string;
  fits: boolean;
}

const SUMMARY = 'A ResourceQuota refuses it.';

/** Keeps what the objects of one manifest take, so that each is weighed after those before it. */
export class QuotaLedger {
  readonly #taken = new Map<string, Amounts>();

  /** `book` counts the demands against whatever is weighed later. */
  weigh(
    quotas: readonly KubeObject[],
    demands: readonly Demand[],
  ): { findings: Finding[]; headroom: Headroom[]; book(): void } {
    const weighed = quotas.map((quota) => this.#weigh(quota, demands));
    return {
      findings: weighed.flatMap((each) => each.findings),
      headroom: weighed.flatMap((each) => each.headroom),
      book: () => weighed.forEach(({ key, taken }) => this.#taken.set(key, taken)),
    };
  }

  #weigh(
    quota: KubeObject,
    all: readonly Demand[],
  ): { key: string; taken: Amounts; findings: Finding[]; headroom: Headroom[] } {
    const { namespace, name = '' } = quota.metadata;
    const origin = { group: '', kind: 'ResourceQuota', namespace, name };
    const key = originKey(origin);
    const demands = all.filter(({ object }) => isInScope(object, quota));
    const wanted = sumOf(demands.map(({ object, served, count }) => times(usageOf(object, served), count)));
    const before = this.#taken.get(key) ?? new Map();
    const usage = sumOf([amountsAt(quota, 'status', 'used'), before]);
    const limits = amountsAt(quota, 'spec', 'hard');

    const headroom = [...limits].flatMap(([resource, hard]): Headroom[] => {
      const [requested, used = ZERO] = [wanted.get(resource), usage.get(resource)];
      if (!requested?.digits) return [];
      const remaining = subtractQuantities(hard, addQuantities(used, requested));
      const fits = requested.digits < 0n || compareQuantities(remaining, ZERO) >= 0;
      const figures = { hard: formatQuantity(hard), used: formatQuantity(used), requested: formatQuantity(requested) };
      return [{ origin, resource, ...figures, remaining: formatQuantity(remaining), fits }];
    });
    const exceeded = headroom
      .filter(({ fits }) => !fits)
      .map(({ resource, requested, used, hard }) => ({
        message: `exceeded quota on ${resource}: requested ${requested}, used ${used}, limited to ${hard}`,
      }));
    const unspecified = demands
      .flatMap(({ object, count }) => (count > 0 ? unspecifiedIn(object, limits.keys()) : []))
      .map(({ resource, path }) => ({ message: `must specify ${resource}`, path }));
    const findings = [...unspecified, ...exceeded].map((each): Finding => ({
      outcome: 'deny',
      origin,
      summary: SUMMARY,
      ...each,
    }));
    return { key, taken: sumOf([before, wanted]), findings, headroom };
  }
}
