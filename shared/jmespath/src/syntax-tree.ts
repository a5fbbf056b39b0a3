import type { Json } from '@reeve/json';

export type Comparator = '==' | '!=' | '<' | '<=' | '>' | '>=';

export type Node =
  | { kind: 'current' }
  | { kind: 'literal'; value: Json }
  | { kind: 'path'; names: readonly string[] }
  | { kind: 'index'; subject: Node; index: number }
  | { kind: 'slice'; subject: Node; start?: number; stop?: number; step?: number }
  | { kind: 'flatten' | 'values' | 'not'; subject: Node }
  | { kind: 'projection'; subject: Node; condition?: Node; body: Node }
  | { kind: 'chain' | 'pipe' | 'or' | 'and'; left: Node; right: Node }
  | { kind: 'comparison'; comparator: Comparator; left: Node; right: Node }
  | { kind: 'list'; items: readonly Node[] }
  | { kind: 'object'; members: readonly (readonly [string, Node])[] }
  | { kind: 'call'; name: string; arguments: readonly CallArgument[]; column: number };

export type NodeOf<TKind extends Node['kind']> = Node & { kind: TKind };

export interface CallArgument {
  node: Node;
  /** Written `&expression`: the function decides what it is applied to. */
  isReference: boolean;
  column: number;
}

export const CURRENT: Node = { kind: 'current' };

/** `left.right`. Runs of names fuse into one path, which is evaluated in one loop. */
export function chain(left: Node, right: Node): Node {
  if (left.kind === 'current') return right;
  if (left.kind === 'path' && right.kind === 'path') return { kind: 'path', names: [...left.names, ...right.names] };
  if (left.kind === 'chain' && left.right.kind === 'path' && right.kind === 'path') {
    return { ...left, right: chain(left.right, right) };
  }
  return { kind: 'chain', left, right };
}
