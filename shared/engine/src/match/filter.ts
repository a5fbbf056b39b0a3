import { compileSelector, type LabelSelector, type ObjectMeta, type ResourceFilter, type UserInfo } from '@reeve/api';
import { isJsonObject } from '@reeve/json';
import { compileWildcard, compileWildcards, hasWildcard } from '@reeve/wildcard';
import type { RuleInput } from '../rule.ts';
import { isNamespaceKind } from '../variables/built-ins.ts';
import { compileKindSelector, selectorsOf } from './kind-selector.ts';

export type Labels = Readonly<Record<string, string>>;

/** `undefined` means that the answer depends on the labels of the Namespace, which were not given. */
export type Filter = (input: RuleInput, namespaceLabels: Labels | undefined) => boolean | undefined;

type Test = (input: RuleInput) => boolean;
type Resources = NonNullable<ResourceFilter['resources']>;

function metadataOf({ object }: RuleInput): ObjectMeta {
  return isJsonObject(object.metadata) ? object.metadata : {};
}

/** Each wanted pair must be matched by some actual pair. */
function compilePairs(wanted: [string, string][]): (actual?: Labels) => boolean {
  const pairs = wanted.map(([key, value]) => ({ key: compileWildcard(key), value: compileWildcard(value) }));
  return (actual) =>
    pairs.every(({ key, value }) => Object.entries(actual ?? {}).some(([name, text]) => key(name) && value(text)));
}

function compileWildcardSelector({ matchLabels = {}, matchExpressions }: LabelSelector): (labels?: Labels) => boolean {
  const pairs = Object.entries(matchLabels);
  const isLoose = (pair: string[]): boolean => pair.some(hasWildcard);
  const loose = compilePairs(pairs.filter(isLoose));
  const exact = compileSelector({
    matchLabels: Object.fromEntries(pairs.filter((p) => !isLoose(p))),
    matchExpressions,
  });
  return (labels) => exact(labels ?? {}) && loose(labels);
}

function resourceTests({ kinds, name, names, namespaces, annotations, selector, operations }: Resources): Test[] {
  const tests: Test[] = [];
  if (operations?.length) tests.push(({ request }) => operations.includes(request?.operation ?? 'CREATE'));
  if (kinds?.length) {
    const selectors = selectorsOf(kinds).map(compileKindSelector);
    tests.push(({ resource }) => selectors.some((selects) => selects(resource)));
  }
  if (name || names?.length) {
    const matches = compileWildcards(name ? [name] : (names ?? []));
    tests.push((input) => matches(input.name || (metadataOf(input).generateName ?? '')));
  }
  if (namespaces?.length) {
    const matches = compileWildcards(namespaces);
    tests.push((input) => matches(isNamespaceKind(input.resource) ? input.name : input.namespace));
  }
  if (annotations && Object.keys(annotations).length > 0) {
    const matches = compilePairs(Object.entries(annotations));
    tests.push((input) => matches(metadataOf(input).annotations));
  }
  if (selector) {
    const matches = compileWildcardSelector(selector);
    tests.push((input) => matches(metadataOf(input).labels));
  }
  return tests;
}

function hasUser(request: RuleInput['request']): boolean {
  const user = request?.userInfo as UserInfo | undefined;
  return [user?.username, user?.groups, request?.roles, request?.clusterRoles].some(
    (field) => Boolean(field) && (!Array.isArray(field) || field.length > 0),
  );
}

function subjectTest(subjects: NonNullable<ResourceFilter['subjects']>, withoutUser: boolean): Test {
  const isGroup = compileWildcards(subjects.filter(({ kind }) => kind === 'Group').map(({ name }) => name));
  const isUser = compileWildcards(
    subjects
      .filter(({ kind }) => kind !== 'Group')
      .map(({ kind, namespace, name }) => (kind === 'User' ? name : `system:serviceaccount:${namespace}:${name}`)),
  );
  return ({ request }) => {
    const user = request?.userInfo as UserInfo | undefined;
    if (!hasUser(request)) return withoutUser;
    return isUser(user?.username ?? '') || (user?.groups?.some(isGroup) ?? false);
  };
}

function roleTest(field: 'roles' | 'clusterRoles', wanted: string[], withoutUser: boolean): Test {
  return ({ request }) => {
    const bound = request?.[field];
    if (Array.isArray(bound) && bound.length > 0) return wanted.some((role) => bound.includes(role));
    return withoutUser && !hasUser(request);
  };
}

/** Where nobody asked, subjects and roles neither narrow a match nor exclude. A filter that says nothing holds for nothing. */
export function compileFilter(filter: ResourceFilter, side: 'match' | 'exclude'): Filter {
  const { resources = {}, subjects, roles, clusterRoles } = filter;
  const tests = resourceTests(resources);
  if (subjects?.length) tests.push(subjectTest(subjects, side === 'match'));
  if (roles?.length) tests.push(roleTest('roles', roles, side === 'match'));
  if (clusterRoles?.length) tests.push(roleTest('clusterRoles', clusterRoles, side === 'match'));
  if (!resources.namespaceSelector) return (input) => tests.length > 0 && tests.every((test) => test(input));
  const selectsNamespace = compileWildcardSelector(resources.namespaceSelector);
  return (input, namespaceLabels) => {
    if (isNamespaceKind(input.resource) || !tests.every((test) => test(input))) return false;
    return namespaceLabels && selectsNamespace(namespaceLabels);
  };
}
