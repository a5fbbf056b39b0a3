import { compileWildcard } from '@reeve/wildcard';
import { withBoundedCache } from '../evaluation/bounded-cache.ts';
import type { KindSelector } from '../lookups.ts';
import type { RuleInput } from '../rule.ts';

type Resource = RuleInput['resource'];

const VERSION = /^(v\d+((alpha|beta)\d+)?|\*)$/;

/** Puts `*` for the group and version that were left out. */
function fromGroup(parts: string[]): string[] {
  const [first = '', second = ''] = parts;
  switch (parts.length) {
    case 1:
      return ['*', '*', ...parts];
    case 2: {
      // After `*`, a word without capitals is a subresource of every kind, not a kind of every version.
      const isOfEveryKind = first === '*' && second === second.toLowerCase();
      return VERSION.test(first) && !isOfEveryKind ? ['*', ...parts] : ['*', '*', ...parts];
    }
    case 3:
      return VERSION.test(first) ? ['*', ...parts] : parts;
    default:
      return parts.length === 4 ? parts : [];
  }
}

function readKindSelector(text: string): KindSelector {
  const segments = text.split('/');
  const parts = [...segments.slice(0, -1), ...(segments.at(-1) ?? '').split('.')];
  const [group = '', version = '', kind = '', subresource = ''] = fromGroup(parts);
  return { group, version, kind, subresource };
}

/** Reads `[group/][version/]Kind[/subresource]`, or `Kind.subresource`. Text of any other shape selects nothing. */
export const parseKindSelector: (text: string) => Readonly<KindSelector> = withBoundedCache(readKindSelector);

const POD: Resource = { group: '', version: 'v1', kind: 'Pod', plural: 'pods', subresource: '' };
const EPHEMERAL_CONTAINERS: KindSelector = {
  group: '',
  version: 'v1',
  kind: 'Pod',
  subresource: 'ephemeralcontainers',
};

/** What a classic `kinds` selects. `Pod` takes in ephemeral containers, which would otherwise escape a Pod's rules. */
export function selectorsOf(kinds: readonly string[]): KindSelector[] {
  const selectors = kinds.map(parseKindSelector);
  return selectors.some((selector) => selectsKind(selector, POD)) ? [...selectors, EPHEMERAL_CONTAINERS] : selectors;
}

/** The selector for an `apiVersion` and `kind` that are written apart. */
export function kindSelectorOf(apiVersion: string, kind: string): KindSelector {
  return parseKindSelector(apiVersion ? `${apiVersion}/${kind}` : kind);
}

export function compileKindSelector(selector: KindSelector): (resource: Resource) => boolean {
  const group = compileWildcard(selector.group);
  const version = compileWildcard(selector.version);
  const kind = compileWildcard(selector.kind);
  const subresource = compileWildcard(selector.subresource);
  const plural = compileWildcard(selector.plural ?? '*');
  return (resource) =>
    kind(resource.kind) &&
    plural(resource.plural) &&
    subresource(resource.subresource) &&
    group(resource.group) &&
    version(resource.version);
}

const compiled = new WeakMap<KindSelector, (resource: Resource) => boolean>();

export function selectsKind(selector: KindSelector, resource: Resource): boolean {
  let selects = compiled.get(selector);
  if (!selects) compiled.set(selector, (selects = compileKindSelector(selector)));
  return selects(resource);
}
