import { CelCompileError, CelError, located, type Position } from '../errors.ts';
import { namedType } from '../static-type.ts';
import { qualifiedName, type NodeOf } from '../syntax/tree.ts';
import { TypeValue } from '../values/value.ts';
import { constant, type Compiled } from './compiled.ts';
import type { Scope } from './scope.ts';

const TYPE_NAMES = new Set([
  ...['bool', 'int', 'uint', 'double', 'string', 'bytes', 'list', 'map', 'null_type', 'type', 'optional_type'],
  ...['google.protobuf.Timestamp', 'google.protobuf.Duration', 'net.IP', 'net.CIDR'],
]);

export function compileName({ name, at }: NodeOf<'name'>, scope: Scope): Compiled {
  const compiled = scope.locals.get(name) ?? compileGlobal(name, at, scope);
  if (compiled === undefined) throw undeclared(name, at);
  return compiled;
}

/** `a.b` as the name of one variable or type, which takes precedence over a field `b` of `a`. */
export function compileQualifiedName(node: NodeOf<'select'>, scope: Scope): Compiled | undefined {
  const name = qualifiedName(node);
  if (name === undefined || scope.locals.has(name.slice(0, name.indexOf('.')))) return undefined;
  return compileGlobal(name, node.at, scope);
}

export function undeclared(name: string, at: Position): CelCompileError {
  return new CelCompileError(`undeclared reference to '${name}'`, at);
}

function compileGlobal(written: string, at: Position, { declarations, findings }: Scope): Compiled | undefined {
  const name = written.startsWith('.') ? written.slice(1) : written;
  const type = declarations.variable(name);
  if (type === undefined) return TYPE_NAMES.has(name) ? constant(new TypeValue(name), namedType('type')) : undefined;
  const path = [name];
  findings.reads.push(path);
  return {
    type,
    path,
    evaluate(run) {
      const value = run.variables[name];
      if (value === undefined) throw located(new CelError(`no such attribute(s): ${name}`), at);
      return value;
    },
  };
}
