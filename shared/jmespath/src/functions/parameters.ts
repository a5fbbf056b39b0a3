import { isJsonObject, type Json, type JsonObject } from '@reeve/json';
import { JmespathSyntaxError, ValueError } from '../errors.ts';
import { chargeShallowly, typeName } from '../values.ts';
import type { Parameter } from './signature.ts';

interface Types {
  any: Json;
  string: string;
  number: number;
  array: Json[];
  object: JsonObject;
  'array[string]': string[];
  'array[number]': number[];
}

const STEPS_PER_COMPILATION = 500;

const CHECKS: Record<keyof Types, (value: Json) => boolean> = {
  any: () => true,
  string: (value) => typeof value === 'string',
  number: (value) => typeof value === 'number',
  array: Array.isArray,
  object: isJsonObject,
  'array[string]': (value) => Array.isArray(value) && value.every((item) => typeof item === 'string'),
  'array[number]': (value) => Array.isArray(value) && value.every((item) => typeof item === 'number'),
};

/** Says what a parameter takes, for `reeve jp function`. */
export function taking<T>(takes: string | undefined, parameter: Parameter<T>): Parameter<T> {
  return Object.assign(parameter, { takes });
}

/** A value of one of these types, not yet paid for: for functions whose work does not grow with it. */
export function unmetered<TName extends keyof Types>(...types: TName[]): Parameter<Types[TName]> {
  const accepts = types.map((type) => CHECKS[type]).reduce((left, right) => (value) => left(value) || right(value));
  const expected = `[]jmespath.JpType{${types.map((type) => `"${type}"`).join(', ')}}`;
  return taking(types.join('|'), ({ evaluate, isReference, column }) => {
    if (isReference) throw new JmespathSyntaxError("Expected a value but found '&'", column);
    return (current, evaluation) => {
      const value = evaluate(current, evaluation) ?? null;
      if (accepts(value)) return value as Types[TName];
      throw new ValueError(`Invalid type for: <${value === null ? 'nil' : typeName(value)}>, expected: ${expected}`);
    };
  });
}

/** A value of one of these types, paid for by its length. */
export function oneOf<TName extends keyof Types>(...types: TName[]): Parameter<Types[TName]> {
  const parameter = unmetered(...types);
  return taking(parameter.takes, (argument) => {
    const read = parameter(argument);
    return (current, evaluation) => {
      const value = read(current, evaluation);
      chargeShallowly(value, evaluation);
      return value;
    };
  });
}

export const ANY = unmetered('any');
export const NUMBER = unmetered('number');
export const STRING = oneOf('string');
export const ARRAY = oneOf('array');
export const OBJECT = oneOf('object');

/** `&expression`, as a function of the element that it is applied to. */
export const REFERENCE: Parameter<(element: Json) => Json> = taking(
  '&expression',
  ({ evaluate, steps, isReference, column }) => {
    if (!isReference) throw new JmespathSyntaxError("Expected '&' before this argument", column);
    return (_current, evaluation) => (element) => {
      evaluation.charge(steps);
      return evaluate(element, evaluation) ?? null;
    };
  },
);

/** A string that is compiled for use. Each call keeps its latest, so a literal is compiled once. */
export function compiled<T>(compile: (text: string) => T): Parameter<T> {
  return taking('string', (argument) => {
    const read = STRING(argument);
    let latest: { text: string; result: T } | undefined;
    return (current, evaluation) => {
      const text = read(current, evaluation);
      // Charged even when the latest is reused: an outcome must not depend on earlier evaluations.
      if (!argument.isLiteral) evaluation.charge(STEPS_PER_COMPILATION + text.length);
      if (latest?.text !== text) latest = { text, result: compile(text) };
      return latest.result;
    };
  });
}
