import { parseKindSelector, selectsKind, type RuleInput } from '@reeve/engine';
import { compileWildcard } from '@reeve/wildcard';

export type Filtered = Pick<RuleInput, 'resource' | 'namespace' | 'name'>;

function compileFilter(entry: string): (subject: Filtered) => boolean {
  const [kind = '', namespacePattern = '', namePattern = ''] = entry.split(',');
  const selector = parseKindSelector(kind);
  const inNamespace = compileWildcard(namespacePattern);
  const named = compileWildcard(namePattern);
  return ({ resource, namespace, name }) => {
    const isThatNamespace = resource.kind === 'Namespace' && resource.group === '' && inNamespace(name);
    return (isThatNamespace || (inNamespace(namespace) && named(name))) && selectsKind(selector, resource);
  };
}

/** Reads `[Kind,namespace,name]` entries, with anything between them. Each part may hold `*` and `?`. */
export function compileResourceFilters(text: string): (subject: Filtered) => boolean {
  const filters = [...text.matchAll(/\[([^[\]]*)\]/g)].map(([, entry = '']) => compileFilter(entry));
  return (subject) => filters.some((filter) => filter(subject));
}
