export type { Variables } from './compiler/compiled.ts';
export { charge, chargeLength, withTotalCostLimit } from './cost.ts';
export type { Environment, Library } from './environment.ts';
export { kubernetesEnvironment, kyvernoEnvironment } from './environments.ts';
export { CelCompileError, CelError } from './errors.ts';
export {
  createAuthorizer,
  requestResourceCheck,
  type AccessCheck,
  type AccessDecision,
} from './kubernetes/authorizer.ts';
export { mutationStructs } from './kubernetes/mutation.ts';
export { NAME_FORMATS } from './kubernetes/names.ts';
export { fn, hostFn, hostMethod, method, type Overload } from './overload.ts';
export { compilePattern } from './regex/pattern.ts';
export { objectType, type Type } from './static-type.ts';
export { equals } from './values/equality.ts';
export { LazyFields, Opaque } from './values/host-values.ts';
export { double, int, numberOf, type Double, type Int } from './values/numbers.ts';
export { Duration, Timestamp } from './values/time.ts';
export { toJson } from './values/to-json.ts';
export { Bytes, CelObject, isList, isMap, typeNameOf, type Value } from './values/value.ts';
