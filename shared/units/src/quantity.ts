/** An exact decimal, `digits` x 10^`exponent`, with the notation that it was written in. */
export interface Quantity {
  readonly digits: bigint;
  readonly exponent: number;
  readonly notation: 'decimal' | 'binary' | 'scientific';
}

/** Longer text, or a larger exponent, is not read as a quantity: `1e999999999` would take minutes to expand. */
export const MAX_QUANTITY_DIGITS = 1000;

const SYNTAX = /^([+-]?)0*([1-9]\d*)?(?:\.(\d*))?(?:([KMGTPE])i|([numkMGTPE])|[eE]([+-]?\d+))?$/;
const DECIMAL_SUFFIXES = ['n', 'u', 'm', '', 'k', 'M', 'G', 'T', 'P', 'E'];
const BINARY_PREFIXES = 'KMGTPE';
const NANO = -9;
const LARGEST_BINARY = (2n ** 63n - 1n) * 10n ** 9n;

/**
 * Reads `500m`, `1.5Gi` or `1e3` as Kubernetes does: digits may be left out (`Mi` is zero), precision finer than a
 * billionth rounds away from zero, and binary amounts stop at 2^63 - 1.
 */
export function parseQuantity(text: string): Quantity | undefined {
  const match = text !== '' && text.length <= MAX_QUANTITY_DIGITS && SYNTAX.exec(text);
  if (!match) return undefined;
  const [, sign, whole = '0', fraction = '', binaryPrefix, suffix = '', scientific] = match;
  const power = scientific === undefined ? DECIMAL_SUFFIXES.indexOf(suffix) * 3 + NANO : Number(scientific);
  if (Math.abs(power) > MAX_QUANTITY_DIGITS) return undefined;

  const binaryPower = binaryPrefix === undefined ? 0 : BINARY_PREFIXES.indexOf(binaryPrefix) + 1;
  let notation: Quantity['notation'] = binaryPower > 0 ? 'binary' : scientific === undefined ? 'decimal' : 'scientific';
  let digits = BigInt(whole + fraction) << BigInt(10 * binaryPower);
  let exponent = power - fraction.length;

  // Kubernetes keeps short amounts as written and all others in billionths. Division shows which: it keeps the places.
  const keptAsWritten =
    notation === 'binary'
      ? fraction === '' && whole.length + 3 * binaryPower <= 14
      : whole.length + fraction.length <= 18 && exponent >= NANO;
  if (!keptAsWritten) {
    digits = exponent >= NANO ? digits * tenTo(exponent - NANO) : divideRoundingUp(digits, tenTo(NANO - exponent));
    exponent = NANO;
    if (notation === 'binary' && digits > LARGEST_BINARY) digits = LARGEST_BINARY;
    if (notation === 'binary' && digits > 0n && digits < tenTo(-NANO)) notation = 'decimal';
  }
  return { digits: sign === '-' ? -digits : digits, exponent, notation };
}

export function compareQuantities(left: Quantity, right: Quantity): -1 | 0 | 1 {
  const exponent = Math.min(left.exponent, right.exponent);
  const difference = digitsAt(left, exponent) - digitsAt(right, exponent);
  return difference < 0n ? -1 : difference > 0n ? 1 : 0;
}

/** The canonical form: a whole number with the largest suffix that loses nothing, so `1.5Gi` gives `1536Mi`. */
export function formatQuantity(quantity: Quantity): string {
  if (quantity.digits === 0n) return '0';
  if (quantity.notation === 'binary') {
    const whole = quantityToInteger(quantity);
    if (whole !== undefined && (whole >= 1024n || whole <= -1024n)) return formatBinary(whole);
  }
  let exponent = Math.floor(quantity.exponent / 3) * 3;
  let digits = digitsAt(quantity, exponent);
  for (; digits % 1000n === 0n; exponent += 3) digits /= 1000n;
  if (exponent === 0) return String(digits);
  const suffix = quantity.notation === 'scientific' ? undefined : DECIMAL_SUFFIXES[(exponent - NANO) / 3];
  return `${digits}${suffix ?? `e${exponent}`}`;
}

/** The exact value, or `undefined` if it has a fraction. */
export function quantityToInteger(quantity: Quantity): bigint | undefined {
  if (quantity.exponent >= 0) return digitsAt(quantity, 0);
  const one = tenTo(-quantity.exponent);
  return quantity.digits % one === 0n ? quantity.digits / one : undefined;
}

/** The same amount's digits under an exponent that is no larger than its own. */
export function digitsAt(quantity: Quantity, exponent: number): bigint {
  return quantity.exponent === exponent ? quantity.digits : quantity.digits * tenTo(quantity.exponent - exponent);
}

function formatBinary(whole: bigint): string {
  let digits = whole;
  let power = 0;
  for (; power < BINARY_PREFIXES.length && digits % 1024n === 0n; power++) digits /= 1024n;
  return power === 0 ? String(digits) : `${digits}${BINARY_PREFIXES.charAt(power - 1)}i`;
}

function tenTo(power: number): bigint {
  return 10n ** BigInt(power);
}

function divideRoundingUp(dividend: bigint, divisor: bigint): bigint {
  return (dividend + divisor - 1n) / divisor;
}
