import type { Json, JsonObject } from '@reeve/json';
import { addQuantities, compareQuantities, multiplyQuantity, parseQuantity, type Quantity } from '@reeve/units';
import { containersOf, objectAt } from '../fields.ts';

/** By the name of a resource. */
export type Amounts = ReadonlyMap<string, Quantity>;

export const countOf = (count: number): Quantity => ({ digits: BigInt(count), exponent: 0, notation: 'decimal' });
export const ZERO = countOf(0);

export function amountsAt(value: Json | undefined, ...names: string[]): Amounts {
  return new Map(
    Object.entries(objectAt(value, ...names)).flatMap(([name, text]) => {
      const amount = typeof text === 'string' || typeof text === 'number' ? parseQuantity(String(text)) : undefined;
      return amount ? [[name, amount] as const] : [];
    }),
  );
}

function combine(all: readonly Amounts[], join: (left: Quantity, right: Quantity) => Quantity): Amounts {
  const joined = new Map<string, Quantity>();
  for (const [name, amount] of all.flatMap((each) => [...each])) {
    const before = joined.get(name);
    joined.set(name, before ? join(before, amount) : amount);
  }
  return joined;
}

export const sumOf = (all: readonly Amounts[]): Amounts => combine(all, addQuantities);

const largestOf = (all: readonly Amounts[]): Amounts =>
  combine(all, (left, right) => (compareQuantities(left, right) < 0 ? right : left));

export const times = (amounts: Amounts, factor: number): Amounts =>
  new Map([...amounts].map(([name, amount]) => [name, multiplyQuantity(amount, countOf(factor))]));

/** Init containers run one at a time, beside the sidecars that started before them. What the Pod itself sets wins. */
export function podAmounts(spec: JsonObject, which: 'requests' | 'limits'): Amounts {
  const running: Amounts[] = [];
  const sidecars: Amounts[] = [];
  const starting: Amounts[] = [];
  for (const { container, isInit } of containersOf(spec)) {
    const own = amountsAt(container, 'resources', which);
    if (isInit && container.restartPolicy !== 'Always') starting.push(sumOf([own, ...sidecars]));
    else (isInit ? sidecars : running).push(own);
  }
  return new Map([
    ...largestOf([sumOf([...running, ...sidecars]), ...starting]),
    ...amountsAt(spec, 'resources', which),
  ]);
}
