export { MAX_DURATION, formatDuration, parseDuration, parseExactDuration } from './duration.ts';
export {
  MAX_QUANTITY_DIGITS,
  compareQuantities,
  formatQuantity,
  parseQuantity,
  quantityToInteger,
  type Quantity,
} from './quantity.ts';
export {
  addQuantities,
  divideQuantity,
  multiplyQuantity,
  quantityToNumber,
  subtractQuantities,
} from './quantity-arithmetic.ts';
export { compareSemver, parseSemver, type Semver } from './semver.ts';
