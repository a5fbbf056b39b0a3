export type { Variables } from './compiler/compiled.ts';
export { charge, chargeLength, withTotalCostLimit } from './cost.ts';
export type { CompileOptions, Environment, Library, Program } from './environment.ts';
export { kubernetesEnvironment, kyvernoEnvironment } from './environments.ts';
export { CelCompileError, CelError, CostLimitError, type Position } from './errors.ts';
export {
  createAuthorizer,
  requestResourceCheck,
  type AccessCheck,
  type AccessDecision,
  type ResourceAttributes,
} from './kubernetes/authorizer.ts';
export { mutationStructs } from './kubernetes/mutation.ts';
export { fn, hostFn, hostMethod, method, type Overload } from './overload.ts';
export { compilePattern } from './regex/pattern.ts';
export { formatType, namedType, objectType, type Type, type TypeLike } from './static-type.ts';
export { equals } from './values/equality.ts';
export { LazyFields, Opaque } from './values/host-values.ts';
export { Uint, double, int, isNumeric, numberOf, type Double, type Int } from './values/numbers.ts';
export { Optional } from './values/optional.ts';
export { Duration, Timestamp } from './values/time.ts';
export { toJson } from './values/to-json.ts';
export { Bytes, CelObject, isList, isMap, typeNameOf, type StringMap, type Value } from './values/value.ts';
