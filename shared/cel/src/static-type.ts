/** What is known of a value before evaluation. `dyn` is nothing, and a single capital letter is a type parameter. */
export interface Type {
  readonly name: string;
  readonly parameters: readonly Type[];
  /** For an object type: its fields, or `any` if it takes every field. */
  readonly fields?: ReadonlyMap<string, Type> | 'any';
}

/** A type, or its name as CEL writes it: `bool`, `list<string>`, `map<string, dyn>`, `optional<int>`. */
export type TypeLike = Type | string;

export type TypeBindings = Map<string, Type>;

const FULL_NAMES = new Map([
  ['timestamp', 'google.protobuf.Timestamp'],
  ['duration', 'google.protobuf.Duration'],
  ['optional', 'optional_type'],
  ['null', 'null_type'],
]);
const PRIMITIVES = new Set(['bool', 'int', 'uint', 'double', 'string', 'bytes']);

export const DYN = namedType('dyn');
/** The type of what is not there, such as the items of `[]`. It acts as `dyn`, but gives way to any type that it meets. */
const UNDECIDED = namedType('dyn');
export const BOOL = namedType('bool');
export const INT = namedType('int');
export const STRING = namedType('string');

export function namedType(name: string, ...parameters: Type[]): Type {
  return { name: FULL_NAMES.get(name) ?? name, parameters };
}

/** A type whose fields are known, so that selecting another is a compile error. Without `fields` it takes any. */
export function objectType(name: string, fields?: Readonly<Record<string, TypeLike>>): Type {
  const declared = fields && new Map(Object.entries(fields).map(([field, type]) => [field, toType(type)]));
  return { name, parameters: [], fields: declared ?? 'any' };
}

export function toType(type: TypeLike): Type {
  return typeof type === 'string' ? (parseTypes(type)[0] ?? DYN) : type;
}

/** Reads a list of types with commas between them. */
export function parseTypes(text: string): Type[] {
  const tokens = (text.match(/[\w.]+|[<>]/g) ?? []).reverse();
  const readList = (): Type[] => {
    const types: Type[] = [];
    for (let name = tokens.pop(); name !== undefined && name !== '>'; name = tokens.pop()) {
      types.push(namedType(name, ...(tokens.at(-1) === '<' && tokens.pop() ? readList() : [])));
    }
    return types;
  };
  return readList();
}

/** Types nested deeper than a message needs are cut short: `cel.bind` can double one at each level. */
export function formatType({ name, parameters }: Type, levels = 4): string {
  if (parameters.length === 0 || levels === 0) return name;
  return `${name}(${parameters.map((parameter) => formatType(parameter, levels - 1)).join(', ')})`;
}

export function parameterOf(type: Type, index: number): Type {
  return type.parameters[index] ?? DYN;
}

export function isPrimitive(type: Type): boolean {
  return PRIMITIVES.has(type.name);
}

export function isTypeParameter({ name }: Type): boolean {
  return name.length === 1;
}

/** Whether a value of type `actual` might be a `wanted`. What the type parameters stand for is noted in `bindings`. */
export function mayBe(actual: Type, wanted: Type, bindings?: TypeBindings): boolean {
  if (isTypeParameter(wanted)) {
    bindings?.set(wanted.name, commonType(bindings.get(wanted.name) ?? actual, actual));
    return true;
  }
  if (wanted.name === 'dyn') return true;
  if (actual.name !== 'dyn' && actual.name !== wanted.name && !(actual.fields && wanted.name === 'map')) return false;
  return wanted.parameters.every((parameter, index) => mayBe(parameterOf(actual, index), parameter, bindings));
}

export function substitute(type: Type, bindings: TypeBindings): Type {
  if (isTypeParameter(type)) return bindings.get(type.name) ?? UNDECIDED;
  return { ...type, parameters: type.parameters.map((parameter) => substitute(parameter, bindings)) };
}

/** The most that can be said, to a few levels, of a value that has one type or the other. */
export function commonType(left: Type, right: Type, levels = 4): Type {
  if (left === right || right === UNDECIDED) return left;
  if (left === UNDECIDED) return right;
  if (left.name !== right.name || levels === 0) return DYN;
  const parameters = left.parameters.map((type, index) => commonType(type, parameterOf(right, index), levels - 1));
  return { ...left, parameters };
}

export function commonTypeOf(types: readonly Type[]): Type {
  return types.reduce((left, right) => commonType(left, right), UNDECIDED);
}
