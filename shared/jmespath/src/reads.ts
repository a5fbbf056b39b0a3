import type { Node } from './syntax-tree.ts';

type Path = readonly string[];

/** Subtrees of the root that hold everything the tree can read. None lies inside another. */
export function findReads(tree: Node): Path[] {
  const kept = new Map<string, Path>();
  for (const path of collect(tree).sort((left, right) => left.length - right.length)) {
    let key = '';
    let covered = kept.has(key);
    for (const name of path) {
      key += JSON.stringify(name);
      covered ||= kept.has(key);
    }
    if (!covered) kept.set(key, path);
  }
  return [...kept.values()];
}

/** What is applied to another node's result (a body, a right side, a reference) reads within what that node read. */
function collect(node: Node): Path[] {
  switch (node.kind) {
    case 'current':
      return [[]];
    case 'literal':
      return [];
    case 'path':
      return [node.names];
    case 'index':
    case 'slice':
    case 'flatten':
    case 'values':
    case 'not':
    case 'projection':
      return collect(node.subject);
    case 'chain':
    case 'pipe':
      return node.left.kind === 'path' ? [[...node.left.names, ...leadingPath(node.right)]] : collect(node.left);
    case 'or':
    case 'and':
    case 'comparison':
      return [...collect(node.left), ...collect(node.right)];
    case 'list':
      return node.items.flatMap(collect);
    case 'object':
      return node.members.flatMap(([, member]) => collect(member));
    case 'call':
      return node.arguments.flatMap((argument) => (argument.isReference ? [] : collect(argument.node)));
  }
}

/** `a.b[0]` parses as `a.(b[0])`, and reads no more of `a` than `b`. */
function leadingPath(node: Node): Path {
  if (node.kind === 'path') return node.names;
  return 'subject' in node ? leadingPath(node.subject) : [];
}
