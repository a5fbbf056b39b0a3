import { createHash } from 'node:crypto';
import { compileSelector, type LabelSelector, type MatchResources, type ResourceRule } from '@reeve/api';
import { canonicalJson, isJsonObject, type Json } from '@reeve/json';
import { after } from '../evaluation/eventually.ts';
import type { KindSelector } from '../lookups.ts';
import { compileKindSelector } from '../match/kind-selector.ts';
import type { Matcher, Operation, RuleInput } from '../rule.ts';

export interface MatchOptions {
  /** The namespace of a namespaced policy. */
  home?: string;
  /** With no request, a rule for UPDATE matches as one for CREATE does. */
  whenExisting?: boolean;
  /** The rules' operations are not looked at. */
  anyOperation?: boolean;
  /** Whatever else selects triggers, for the fingerprint. */
  conditions?: Json;
}

type Labels = Readonly<Record<string, string>>;
type Test = (input: RuleInput) => boolean;

const OPERATIONS: readonly Operation[] = ['CREATE', 'UPDATE', 'DELETE', 'CONNECT'];
const EVERYTHING: ResourceRule = { apiGroups: ['*'], apiVersions: ['*'], resources: ['*/*'], operations: ['*'] };

function selectorsOf({ apiGroups = [], apiVersions = [], resources = [] }: ResourceRule): KindSelector[] {
  return resources.flatMap((resource) => {
    const [plural = '', subresource = ''] = resource.split('/');
    return apiGroups.flatMap((group) =>
      apiVersions.map((version) => ({ group, version, kind: '*', plural, subresource })),
    );
  });
}

function operationsOf({ operations = [] }: ResourceRule, { anyOperation }: MatchOptions): readonly Operation[] {
  return anyOperation || operations.includes('*') ? OPERATIONS : OPERATIONS.filter((one) => operations.includes(one));
}

/** An object that has no name yet is matched by its `generateName`, which must begin with one of the names. */
function isNamed(names: readonly string[], { name, object }: RuleInput): boolean {
  if (name !== '') return names.includes(name);
  const prefix = isJsonObject(object.metadata) && object.metadata.generateName;
  return typeof prefix === 'string' && names.some((candidate) => prefix.startsWith(candidate));
}

function compileRule(rule: ResourceRule, options: MatchOptions): Test {
  const { resourceNames = [], scope = '*' } = rule;
  const kinds = selectorsOf(rule).map(compileKindSelector);
  const operations = operationsOf(rule, options);
  const coversExisting = operations.includes('CREATE') || (options.whenExisting && operations.includes('UPDATE'));
  return (input) => {
    if (!(input.request ? operations.includes(input.request.operation) : coversExisting)) return false;
    if (scope !== '*' && (input.namespace === '') !== (scope === 'Cluster')) return false;
    if (resourceNames.length > 0 && !isNamed(resourceNames, input)) return false;
    for (const selects of kinds) if (selects(input.resource)) return true;
    return false;
  };
}

function anyRule(rules: readonly ResourceRule[], options: MatchOptions): Test {
  const tests = rules.map((rule) => compileRule(rule, options));
  return (input) => {
    for (const test of tests) if (test(input)) return true;
    return false;
  };
}

export function isEmptySelector({ matchLabels = {}, matchExpressions = [] }: LabelSelector = {}): boolean {
  return Object.keys(matchLabels).length === 0 && matchExpressions.length === 0;
}

/** `undefined` for what cannot have labels: a missing old object, or the options of a CONNECT. */
function labelsOf(object: Json | undefined): Labels | undefined {
  if (!isJsonObject(object) || !isJsonObject(object.metadata)) return undefined;
  return isJsonObject(object.metadata.labels) ? (object.metadata.labels as Labels) : {};
}

function compileObjectSelector(selector: LabelSelector | undefined): Test {
  if (!selector || isEmptySelector(selector)) return () => true;
  const selects = compileSelector(selector);
  return ({ object, request }) =>
    [labelsOf(object), labelsOf(request?.oldObject)].some((labels) => labels !== undefined && selects(labels));
}

export function isNamespace({ resource }: RuleInput): boolean {
  return resource.kind === 'Namespace' && resource.group === '';
}

function compileNamespaceSelector(selector: LabelSelector | undefined): Matcher['matches'] {
  if (!selector || isEmptySelector(selector)) return () => true;
  const selects = compileSelector(selector);
  return (input, lookups) => {
    const name = input.namespace;
    if (name === '') return !isNamespace(input) || selects(labelsOf(input.object));
    return after(lookups.get({ apiVersion: 'v1', kind: 'Namespace', name }), (namespace) =>
      selects({ 'kubernetes.io/metadata.name': name, ...namespace?.metadata.labels }),
    );
  };
}

/** Leaves out whatever depends on the object's name or labels. */
function byPlaceAlone({ resourceRules, excludeResourceRules, namespaceSelector }: MatchResources = {}): MatchResources {
  return {
    resourceRules: resourceRules?.map((rule) => ({ ...rule, resourceNames: undefined })),
    excludeResourceRules: excludeResourceRules?.filter(({ resourceNames }) => !resourceNames?.length),
    namespaceSelector,
  };
}

/** Matches as the API server matches its admission policies. With no `resourceRules`, every resource does. */
export function compileMatchResources(resources: MatchResources | undefined, options: MatchOptions = {}): Matcher {
  const { home, conditions } = options;
  const rules = resources?.resourceRules?.length ? resources.resourceRules : [EVERYTHING];
  const isIncluded = anyRule(rules, options);
  const isExcluded = anyRule(resources?.excludeResourceRules ?? [], options);
  const selectsObject = compileObjectSelector(resources?.objectSelector);
  const selectsNamespace = compileNamespaceSelector(resources?.namespaceSelector);
  const matches: Matcher['matches'] = (input, lookups) =>
    (home === undefined || input.namespace === home) &&
    isIncluded(input) &&
    !isExcluded(input) &&
    selectsObject(input) &&
    selectsNamespace(input, lookups);
  return {
    kinds: rules.flatMap(selectorsOf),
    ...(home !== undefined && { namespaces: [home] }),
    operations: OPERATIONS.filter((operation) => rules.some((rule) => operationsOf(rule, options).includes(operation))),
    readsUser: false,
    fingerprint: createHash('sha256').update(canonicalJson({ resources, conditions })).digest('hex').slice(0, 32),
    matches,
    knowing: (known) =>
      known === 'metadata' ? matches : compileMatchResources(byPlaceAlone(resources), options).matches,
  };
}
