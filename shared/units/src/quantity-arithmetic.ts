import { digitsAt, type Quantity } from './quantity.ts';

/** The sum is written in the left notation, unless the left amount is zero. */
export function addQuantities(left: Quantity, right: Quantity): Quantity {
  const exponent = Math.min(left.exponent, right.exponent);
  const { notation } = left.digits === 0n ? right : left;
  return { digits: digitsAt(left, exponent) + digitsAt(right, exponent), exponent, notation };
}

export function subtractQuantities(left: Quantity, right: Quantity): Quantity {
  return addQuantities(left, { ...right, digits: -right.digits });
}

export function multiplyQuantity(quantity: Quantity, factor: Quantity): Quantity {
  return { ...quantity, digits: quantity.digits * factor.digits, exponent: quantity.exponent + factor.exponent };
}

/** Rounds towards zero, to as many decimal places as the finer operand has. The divisor must not be zero. */
export function divideQuantity(quantity: Quantity, divisor: Quantity): Quantity {
  const exponent = Math.min(quantity.exponent, divisor.exponent);
  const shared = Math.min(quantity.exponent - exponent, divisor.exponent);
  return { ...quantity, digits: digitsAt(quantity, shared + exponent) / digitsAt(divisor, shared), exponent };
}

/** The nearest double. */
export function quantityToNumber(quantity: Quantity): number {
  return Number(`${quantity.digits}e${quantity.exponent}`);
}
