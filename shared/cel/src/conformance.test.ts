import { tests as specification } from '@bufbuild/cel-spec/testdata/conformance.js';
import { expect, test } from 'vitest';
import { Bytes, CelCompileError, CelError, double, fn, int, kyvernoEnvironment, typeNameOf } from './index.ts';
import { formatType, toType } from './static-type.ts';
import { isAnyMap, mapEntries, mapOf } from './values/maps.ts';
import { Uint } from './values/numbers.ts';
import { TypeValue } from './values/value.ts';

/** A case needs protobuf if it names a message or enum type, other than the timestamp and duration types as values. */
const NEEDS_PROTOBUF =
  /TestAllTypes|TestRequired|GlobalEnum|cel\.expr\.conformance|"objectValue"|"messageType"|google\.protobuf\.(?!(Timestamp|Duration)(?! ?\{))|"container":"google\.protobuf"/;

function* casesOf(suite, path = '') {
  for (const { original } of suite.tests ?? []) yield { ...original, name: path + original.name };
  for (const inner of suite.suites ?? []) yield* casesOf(inner, `${path}${inner.name}/`);
}

function decode(value) {
  const [[kind, content]] = Object.entries<never>(value);
  return {
    nullValue: () => null,
    boolValue: () => content,
    stringValue: () => content,
    int64Value: () => int(BigInt(content)),
    uint64Value: () => new Uint(BigInt(content)),
    doubleValue: () => double(Number(content)),
    bytesValue: () => new Bytes(Buffer.from(content, 'base64')),
    typeValue: () => new TypeValue(content),
    listValue: () => (value.listValue.values ?? []).map(decode),
    mapValue: () => mapOf((value.mapValue.entries ?? []).map((entry) => [decode(entry.key), decode(entry.value)])),
  }[kind]();
}

/** Tells apart what CEL's own equality does not, such as `1` and `1.0`. */
function describe(value): string {
  if (Array.isArray(value)) return `[${value.map(describe)}]`;
  if (isAnyMap(value)) return `{${mapEntries(value).map(describe).sort()}}`;
  if (value instanceof Bytes) return `bytes ${value.toJson()}`;
  return `${typeNameOf(value)} ${value?.name ?? value?.value ?? value}`;
}

/** `cel.block` is an optimiser's form, for which the cases expect their runner to supply macros. It is nested `cel.bind`. */
const block = ({ args: [{ items }, result], at }, scope) =>
  scope.compile(
    items.reduceRight(
      (body, { value }, index) => ({
        kind: 'call',
        at,
        name: 'cel.bind',
        args: [{ kind: 'name', at, name: `index_${index}` }, value, body],
      }),
      result,
    ),
  );
const withBlockNames = (source) => source.replace(/cel\.(index|iterVar)\((\d+)(?:, (\d+))?\)/g, '$1_$2$3');

/** A type of the specification's, as `Environment` takes it. Kinds of type that Reeve lacks are `dyn`. */
function typeOf({ primitive, listType, mapType, abstractType, typeParam, wellKnown, null: nothing }) {
  if (primitive) return primitive.toLowerCase().replace('64', '');
  if (listType) return `list<${typeOf(listType.elemType)}>`;
  if (mapType) return `map<${typeOf(mapType.keyType)}, ${typeOf(mapType.valueType)}>`;
  if (abstractType) return `${abstractType.name}<${(abstractType.parameterTypes ?? []).map(typeOf)}>`;
  return typeParam ?? wellKnown?.toLowerCase() ?? (nothing === undefined ? 'dyn' : 'null');
}

/** A function that a case declares is only ever checked, so it needs no body. */
function environmentOf({ bindings = {}, typeEnv = [] }) {
  const variables = [
    ...Object.keys(bindings).map((name) => [name, 'dyn']),
    ...typeEnv.filter(({ ident }) => ident).map(({ name, ident }) => [name, typeOf(ident.type)]),
  ];
  const signatures = typeEnv.flatMap(({ name, function: declared }) =>
    (declared?.overloads ?? []).map(
      ({ params = [], resultType }) => `${name}(${params.map(typeOf)}): ${typeOf(resultType)}`,
    ),
  );
  return kyvernoEnvironment.extend({
    variables: Object.fromEntries(variables),
    functions: signatures.map((signature) => fn(signature, () => null)),
    macros: { 'cel.block': block },
  });
}

/** As in Kubernetes, a literal time that is out of range is refused before evaluation. */
const LITERAL_OUT_OF_RANGE = /invalid (duration|timestamp) argument/;

const isSameType = (left, right) => formatType(toType(left), 99) === formatType(toType(right), 99);

/** The text of an expected error is not compared. */
function passes(each) {
  const { expr, bindings = {}, value, typedResult, evalError, anyEvalErrors, checkOnly, disableCheck } = each;
  const wantsError = Boolean(evalError ?? anyEvalErrors);
  const variables = Object.fromEntries(Object.keys(bindings).map((name) => [name, decode(bindings[name].value)]));
  try {
    const program = environmentOf(each).compile(withBlockNames(expr), { checked: !disableCheck });
    if (typedResult && !isSameType(program.type, typeOf(typedResult.deducedType))) return false;
    if (checkOnly) return true;
    const result = program.evaluate(variables, undefined);
    return !wantsError && describe(result) === describe(decode(value ?? typedResult?.result ?? { boolValue: true }));
  } catch (error) {
    if (error instanceof CelError) return wantsError;
    if (error instanceof CelCompileError) return wantsError && LITERAL_OUT_OF_RANGE.test(error.reason);
    throw error;
  }
}

/** Reeve has no containers, and `null` fits no other type. In the rest it follows cel-go as Kubernetes and Kyverno configure it. */
const KNOWN_FAILURES = [
  'fields/qualified_identifier_resolution/map_value_repeat_key',
  'fields/qualified_identifier_resolution/map_value_repeat_key_heterogeneous',
  'namespace/namespace/self_eval_container_lookup',
  'namespace/namespace/self_eval_container_lookup_unchecked',
  'optionals/optionals/map_null_entry_no_such_key',
  'optionals/optionals/map_present_key_invalid_field',
  'string_ext/format/list support for string',
  'string_ext/format/map support for string',
  'string_ext/format/map support (all key types)',
  'string_ext/format/dyntype NaN/infinity support',
  'string_ext/format/dyntype support for lists',
  'string_ext/format/dyntype support for maps',
  'string_ext/value_errors/indexof_out_of_range',
  'string_ext/value_errors/lastindexof_out_of_range',
  'type_deductions/legacy_nullable_types/null_assignable_to_abstract_parameter_candidate',
];

test("passes 99% of the specification's cases that need no protobuf types", () => {
  const cases = [...casesOf(specification)].filter((each) => !NEEDS_PROTOBUF.test(JSON.stringify(each)));
  const failing = cases.filter((each) => !passes(each)).map(({ name }) => name);
  expect(cases).toHaveLength(1650);
  expect(failing).toEqual(KNOWN_FAILURES);
  expect(failing.length / cases.length).toBeLessThan(0.01);
});
