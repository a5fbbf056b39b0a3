import { CelCompileError, CelError, located } from '../errors.ts';
import { MAX_DEPTH } from '../limits.ts';
import { DYN, namedType } from '../static-type.ts';
import { tooDeep } from '../syntax/parser.ts';
import type { Node } from '../syntax/tree.ts';
import { typeNameOf } from '../values/value.ts';
import { compileIndex, compileSelect } from './access.ts';
import { compileCall } from './calls.ts';
import { constant, type Compiled } from './compiled.ts';
import { compileList, compileMap, compileStruct } from './literals.ts';
import { compileConditional, compileLogic } from './logic.ts';
import { compileName, compileQualifiedName } from './names.ts';
import type { Declarations, Findings, Scope } from './scope.ts';

/** Checks a tree and turns it into closures, in one pass. */
export function compileTree(
  tree: Node,
  declarations: Declarations,
  checked: boolean,
): Compiled & { findings: Findings } {
  const findings: Findings = { reads: [], functions: new Set(), slots: 0, nodes: 0 };
  let depth = 0;
  const scopeOf = (locals: ReadonlyMap<string, Compiled>): Scope => {
    const scope: Scope = {
      declarations,
      findings,
      locals,
      with: (name, local) => scopeOf(new Map(locals).set(name, local)),
      compile(node) {
        if (++depth > MAX_DEPTH) throw tooDeep(node.at);
        const before = findings.nodes;
        const compiled = checked ? compileNode(node, scope) : compileUnchecked(node, scope);
        findings.nodes = compiled.constant === undefined ? findings.nodes + 1 : before + 1;
        depth--;
        return compiled;
      },
    };
    return scope;
  };
  return { ...scopeOf(new Map()).compile(tree), findings };
}

function compileUnchecked(node: Node, scope: Scope): Compiled {
  try {
    return { ...compileNode(node, scope), type: DYN };
  } catch (error) {
    if (!(error instanceof CelCompileError)) throw error;
    const evaluate = (): never => {
      throw located(new CelError(error.reason), node.at);
    };
    return { type: DYN, evaluate };
  }
}

function compileNode(node: Node, scope: Scope): Compiled {
  switch (node.kind) {
    case 'literal':
      return { ...constant(node.value, namedType(typeNameOf(node.value))), literal: true };
    case 'name':
      return compileName(node, scope);
    case 'select':
      return compileQualifiedName(node, scope) ?? compileSelect(node, scope);
    case 'index':
      return compileIndex(node, scope);
    case 'call':
      return compileCall(node, scope);
    case 'logic':
      return compileLogic(node, scope);
    case 'conditional':
      return compileConditional(node, scope);
    case 'list':
      return compileList(node, scope);
    case 'map':
      return compileMap(node, scope);
    case 'struct':
      return compileStruct(node, scope);
  }
}
