import { imageChecksOf, selectsKind, type KindSelector, type Operation, type Rule } from '@reeve/engine';
import { canonicalJson } from '@reeve/json';
import type { ApiResource, Discovery } from '@reeve/kube';
import { isSynchronised } from '@reeve/policies';
import { hasWildcard } from '@reeve/wildcard';

/** One resource, or subresource, for which the API server is to call. */
export interface Interest {
  group: string;
  version: string;
  resource: string;
  scope: '*' | 'Namespaced';
  operations: readonly Operation[];
}

export type WebhookRule = {
  apiGroups: string[];
  apiVersions: string[];
  resources: string[];
  operations: string[];
  scope: string;
};

type Place = Omit<Interest, 'operations'>;

const EPHEMERAL = 'pods/ephemeralcontainers';

const isPlain = (part: string): boolean => part === '*' || !hasWildcard(part);
const pathOf = (plural: string, subresource: string): string => (subresource ? `${plural}/${subresource}` : plural);

async function placesOf(
  selector: KindSelector,
  confined: boolean,
  discovery: Pick<Discovery, 'select'>,
): Promise<Place[]> {
  const { group, version, kind, subresource } = selector;
  if (kind === '*' && [group, version, subresource].every(isPlain)) {
    return [{ group, version, resource: pathOf('*', subresource), scope: confined ? 'Namespaced' : '*' }];
  }
  const selected = (served: ApiResource): string[] =>
    ['', ...served.subresources].filter((each) => selectsKind(selector, { ...served, subresource: each }));
  const isPattern = hasWildcard(kind);
  const fits = (served: ApiResource): boolean => (isPattern || served.kind === kind) && selected(served).length > 0;
  return (await discovery.select(fits)).flatMap((served) =>
    selected(served).map((each): Place => ({
      group: served.group,
      version: served.version,
      resource: pathOf(served.plural, each),
      scope: served.namespaced ? 'Namespaced' : '*',
    })),
  );
}

function operationsOf(rule: Rule): readonly Operation[] {
  const { operations } = rule.matcher;
  if (isSynchronised(rule)) return [...operations, 'DELETE'];
  if (imageChecksOf(rule)) return operations.filter((operation) => operation === 'CREATE' || operation === 'UPDATE');
  if (rule.action.type !== 'mutate') return operations;
  const isUnconfined = operations.includes('DELETE') && operations.includes('CONNECT');
  return operations.filter((operation) => operation !== 'DELETE' && !(isUnconfined && operation === 'CONNECT'));
}

export async function interestsIn(
  kinds: readonly KindSelector[],
  { operations, confined }: { operations: readonly Operation[]; confined: boolean },
  discovery: Pick<Discovery, 'select'>,
): Promise<Interest[]> {
  const places = await Promise.all(kinds.map((selector) => placesOf(selector, confined, discovery)));
  return places.flat().map((place) => ({ ...place, operations }));
}

/** Of a classic rule. Empty when the cluster serves none of its kinds. `confined` is for a namespaced policy. */
export async function interestsOf(
  rule: Rule,
  confined: boolean,
  discovery: Pick<Discovery, 'select'>,
): Promise<Interest[]> {
  const interests = await interestsIn(rule.matcher.kinds, { operations: operationsOf(rule), confined }, discovery);
  const coversPods = ({ group, version, resource }: Interest): boolean =>
    resource === '*' && ['', '*'].includes(group) && ['v1', '*'].includes(version);
  return [...interests, ...interests.filter(coversPods).map((interest) => ({ ...interest, resource: EPHEMERAL }))];
}

function covers(wide: Place, narrow: Place): boolean {
  const fits = (pattern: string, value: string): boolean => pattern === '*' || pattern === value;
  const [plural = '', subresource = ''] = wide.resource.split('/');
  const [ownPlural = '', ownSubresource = ''] = narrow.resource.split('/');
  const parts = [
    [wide.group, narrow.group],
    [wide.version, narrow.version],
    [wide.scope, narrow.scope],
    [plural, ownPlural],
    [subresource, ownSubresource],
  ] as const;
  return parts.every(([pattern, value]) => fits(pattern, value));
}

function compareLists(a: string[], b: string[]): number {
  const index = a.findIndex((item, at) => item !== b[at]);
  return a.length - b.length || (index < 0 ? 0 : (a[index] ?? '') < (b[index] ?? '') ? -1 : 1);
}

/** Without repeats and in Kyverno's order, so that equal rules give an equal configuration. */
export function inOrder(rules: readonly WebhookRule[]): WebhookRule[] {
  const lists = ['apiGroups', 'apiVersions', 'resources', 'operations'] as const;
  const sorted = rules.map((rule) => ({
    ...rule,
    ...Object.fromEntries(lists.map((list) => [list, rule[list].toSorted()])),
  }));
  return [...new Map(sorted.map((rule) => [canonicalJson(rule), rule])).values()].sort(
    (a, b) => lists.map((list) => compareLists(a[list], b[list])).find(Boolean) ?? compareLists([a.scope], [b.scope]),
  );
}

/** Few rules that ask for exactly these. The API server refuses a rule that names what a wildcard of its own covers. */
export function toWebhookRules(interests: readonly Interest[]): WebhookRule[] {
  const merged = new Map<string, Interest>();
  for (const interest of interests) {
    const key = `${interest.group} ${interest.version} ${interest.scope} ${interest.resource}`;
    const operations = [...new Set([...(merged.get(key)?.operations ?? []), ...interest.operations])].sort();
    merged.set(key, { ...interest, operations });
  }
  const wildcards = [...merged.values()].filter(({ group, resource }) => group === '*' || resource.includes('*'));
  const rules = new Map<string, WebhookRule>();
  for (const interest of merged.values()) {
    const { group, version, scope, resource } = interest;
    const covered = wildcards
      .filter((wide) => wide !== interest && covers(wide, interest))
      .flatMap((wide) => wide.operations);
    const operations = interest.operations.filter((operation) => !covered.includes(operation));
    if (operations.length === 0) continue;
    const key = `${group} ${version} ${scope} ${operations.join()}`;
    const resources = [...(rules.get(key)?.resources ?? []), resource];
    rules.set(key, { apiGroups: [group], apiVersions: [version], resources, operations, scope });
  }
  return inOrder([...rules.values()]);
}
