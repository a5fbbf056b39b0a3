import type { ExceptionSpec, ResourceFilter } from '@reeve/api';
import { compileFilter, type Filter } from '../match/filter.ts';
import { combine, settle } from '../match/matcher.ts';
import type { Matcher } from '../rule.ts';
import { isNamespaceKind } from '../variables/built-ins.ts';

/**
 * Like a filter of `exclude`, but for two habits of Kyverno's: `operations` narrow nothing, and a `namespaceSelector`
 * is not held against a Namespace.
 */
function compileExceptionFilter(filter: ResourceFilter): Filter {
  const { operations, namespaceSelector, ...rest } = filter.resources ?? {};
  const everyKind = operations?.length || namespaceSelector ? ['*', '*/*'] : undefined;
  const resources = { ...rest, kinds: rest.kinds?.length ? rest.kinds : everyKind };
  const forNamespace = compileFilter({ ...filter, resources }, 'exclude');
  const forOthers = compileFilter({ ...filter, resources: { ...resources, namespaceSelector } }, 'exclude');
  return (input, labels) => (isNamespaceKind(input.resource) ? forNamespace : forOthers)(input, labels);
}

/** With neither `any` nor `all`, nothing matches. */
export function compileExceptionMatch({ any = [], all = [] }: ExceptionSpec['match']): Matcher['matches'] {
  const decide = combine((all.length > 0 ? all : any).map(compileExceptionFilter), all.length === 0);
  return (input, lookups) => settle(decide, input, lookups);
}
