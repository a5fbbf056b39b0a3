import { setOwn } from '@reeve/json';
import { CelError, located } from '../errors.ts';
import { commonTypeOf, namedType, parameterOf, type Type } from '../static-type.ts';
import type { Item, NodeOf } from '../syntax/tree.ts';
import { mapOf, type Entry } from '../values/maps.ts';
import { Optional } from '../values/optional.ts';
import { typeNameOf, type Value } from '../values/value.ts';
import { fieldType } from './access.ts';
import { checkType, folded, type Compiled, type Evaluate, type EvaluateUnwrapped } from './compiled.ts';
import { undeclared } from './names.ts';
import type { Scope } from './scope.ts';

interface CompiledItem {
  readonly source: Compiled;
  readonly type: Type;
  /** `undefined` if the item is left out. */
  readonly evaluate: EvaluateUnwrapped;
}

export function compileList(node: NodeOf<'list'>, scope: Scope): Compiled {
  const items = node.items.map((item) => compileItem(item, scope));
  const evaluate: Evaluate = (run) => {
    const list: Value[] = [];
    for (const item of items) {
      const value = item.evaluate(run);
      if (value !== undefined) list.push(value);
    }
    return list;
  };
  return folded({ type: namedType('list', typeOfAll(items)), evaluate }, sourcesOf(items));
}

export function compileMap(node: NodeOf<'map'>, scope: Scope): Compiled {
  const members = node.entries.map((entry) => ({ key: scope.compile(entry.key), ...compileItem(entry, scope) }));
  const keys = members.map(({ key }) => key);
  const evaluate: Evaluate = (run) => {
    const entries: Entry[] = [];
    for (const member of members) {
      const key = member.key.evaluate(run);
      const value = member.evaluate(run);
      if (value !== undefined) entries.push([key, value]);
    }
    try {
      return mapOf(entries);
    } catch (error) {
      throw located(error, node.at);
    }
  };
  const type = namedType('map', typeOfAll(keys), typeOfAll(members));
  return folded({ type, evaluate }, [...keys, ...sourcesOf(members)]);
}

/** A struct evaluates to a map of the fields that were set. */
export function compileStruct(node: NodeOf<'struct'>, scope: Scope): Compiled {
  const type = scope.declarations.struct(node.name);
  if (type === undefined) throw undeclared(node.name, node.at);
  const fields = node.fields.map((field) => {
    const item = compileItem(field, scope);
    checkType({ ...item.source, type: item.type }, fieldType(type, field.name, field.value.at), field.value.at);
    return { name: field.name, ...item };
  });
  const evaluate: Evaluate = (run) => {
    const struct: Record<string, Value> = {};
    for (const field of fields) {
      const value = field.evaluate(run);
      if (value !== undefined) setOwn(struct, field.name, value);
    }
    return struct;
  };
  return folded({ type, evaluate }, sourcesOf(fields));
}

function compileItem({ value: node, optional }: Item, scope: Scope): CompiledItem {
  const source = scope.compile(node);
  if (!optional) return { source, type: source.type, evaluate: source.evaluate };
  checkType(source, namedType('optional'), node.at);
  const evaluate: EvaluateUnwrapped = (run) => {
    const value = source.evaluate(run);
    if (value instanceof Optional) return value.value;
    throw located(
      new CelError(`cannot initialize an optional entry from a value of type ${typeNameOf(value)}`),
      node.at,
    );
  };
  return { source, type: parameterOf(source.type, 0), evaluate: source.unwrapped ?? evaluate };
}

function typeOfAll(parts: readonly { type: Type }[]): Type {
  return commonTypeOf(parts.map(({ type }) => type));
}

function sourcesOf(items: readonly CompiledItem[]): Compiled[] {
  return items.map(({ source }) => source);
}
