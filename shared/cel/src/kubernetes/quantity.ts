import { addQuantities, compareQuantities, parseQuantity, quantityToInteger, quantityToNumber } from '@reeve/units';
import { subtractQuantities, type Quantity } from '@reeve/units';
import { CelError } from '../errors.ts';
import { fn, method, type Overload } from '../overload.ts';
import type { Opaque } from '../values/host-values.ts';
import { double, int, type Int } from '../values/numbers.ts';
import { orderedType } from './ordered.ts';

type Amount = Opaque<Quantity>;

const TYPE = 'kubernetes.Quantity';
const { wrap, comparisons } = orderedType(TYPE, compareQuantities);

export const QUANTITIES: readonly Overload[] = [
  ...comparisons,
  fn('isQuantity(string): bool', (text: string) => parseQuantity(text) !== undefined),
  fn(`quantity(string): ${TYPE}`, (text: string) => {
    const quantity = parseQuantity(text);
    if (quantity) return wrap(quantity);
    throw new CelError("quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'");
  }),
  fn(`sign(${TYPE}): int`, ({ value }: Amount) => Math.sign(Number(value.digits))),
  method(`${TYPE}.asApproximateFloat(): double`, ({ value }: Amount) => double(quantityToNumber(value))),
  method(`${TYPE}.isInteger(): bool`, ({ value }: Amount) => asInteger(value) !== undefined),
  method(`${TYPE}.asInteger(): int`, ({ value }: Amount) => {
    const whole = asInteger(value);
    if (whole === undefined) throw new CelError('cannot convert value to integer');
    return whole;
  }),
  ...Object.entries({ add: addQuantities, sub: subtractQuantities }).flatMap(([name, apply]) => [
    method(`${TYPE}.${name}(${TYPE}): ${TYPE}`, (left: Amount, right: Amount) => wrap(apply(left.value, right.value))),
    method(`${TYPE}.${name}(int): ${TYPE}`, ({ value }: Amount, whole: Int) =>
      wrap(apply(value, { digits: BigInt(whole), exponent: 0, notation: 'scientific' })),
    ),
  ]),
];

/** Kubernetes goes by how the amount is held: `1000m` has decimal places, so it is not an integer. */
function asInteger(quantity: Quantity): Int | undefined {
  const whole = quantity.exponent < 0 ? undefined : quantityToInteger(quantity);
  return whole !== undefined && BigInt.asIntN(64, whole) === whole ? int(whole) : undefined;
}
