import type { Position } from '../errors.ts';
import type { Value } from '../values/value.ts';

/** A list item, or the value of a map entry or field. An optional one (`?x`) is left out when it is empty. */
export interface Item {
  readonly value: Node;
  readonly optional: boolean;
}

/** Operators are calls of functions with names such as `_+_`. Macros are calls too. */
export type Node = { readonly at: Position } & (
  | { readonly kind: 'literal'; readonly value: Value }
  | { readonly kind: 'name'; readonly name: string }
  | { readonly kind: 'select'; readonly target: Node; readonly field: string; readonly optional: boolean }
  | { readonly kind: 'index'; readonly target: Node; readonly key: Node; readonly optional: boolean }
  | { readonly kind: 'call'; readonly target?: Node; readonly name: string; readonly args: readonly Node[] }
  | { readonly kind: 'logic'; readonly operator: '&&' | '||'; readonly operands: readonly Node[] }
  | { readonly kind: 'conditional'; readonly condition: Node; readonly whenTrue: Node; readonly whenFalse: Node }
  | { readonly kind: 'list'; readonly items: readonly Item[] }
  | { readonly kind: 'map'; readonly entries: readonly (Item & { readonly key: Node })[] }
  | { readonly kind: 'struct'; readonly name: string; readonly fields: readonly (Item & { readonly name: string })[] }
);

export type NodeOf<Kind extends Node['kind']> = Extract<Node, { kind: Kind }>;

/** `a.b.c`, if the node is nothing but a dotted name. */
export function qualifiedName(node: Node): string | undefined {
  let suffix = '';
  let link = node;
  for (; link.kind === 'select' && !link.optional; link = link.target) suffix = `.${link.field}${suffix}`;
  return link.kind === 'name' ? link.name + suffix : undefined;
}
