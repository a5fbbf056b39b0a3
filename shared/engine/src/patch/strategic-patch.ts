import { isJsonObject, ownValue, setOwn, type Json, type JsonObject } from '@reeve/json';
import type { Evaluator, Frame } from '../evaluation/frame.ts';
import type { Site } from '../evaluation/site.ts';
import { hasAnchor, parseAnchor, type AnchorType } from '../patterns/anchor.ts';
import { compilePattern, type Pattern } from '../patterns/pattern.ts';
import { unsupportedDirective } from '../unsupported.ts';
import { compileText, compileValue } from '../variables/template.ts';
import { instruct, strategicMerge } from './merge.ts';

export type Patcher = (object: JsonObject, frame: Frame) => JsonObject;

/** The variable that holds the object to patch. */
export type Subject = 'target' | 'request.object';

/** A conditional anchor failed, which rules out the list item around it or, outside a list, the whole patch. */
const UNMET = Symbol('unmet');
/** A global anchor failed, which rules out the whole patch. */
const GLOBALLY_UNMET = Symbol('globally unmet');
type Unmet = typeof UNMET | typeof GLOBALLY_UNMET;

/** Decides a part's anchors against the value at its place, and gives a plain patch: `undefined` if nothing is left. */
type Resolver = (value: Json | undefined, frame: Frame) => Json | undefined | Unmet;

type Gate = { key: Evaluator<string>; fits: Pattern; otherwise: Unmet };
type Member = { key: Evaluator<string>; resolve: Resolver; ifAbsent: boolean };

const isPatchAnchor = (type: AnchorType): boolean => type === 'condition' || type === 'global' || type === 'add';

function within(site: Site, step: string | number): Site {
  const selector = typeof step === 'number' ? `[${step}]` : `.${JSON.stringify(step)}`;
  return site.at(step).withCurrent(`${site.current}${selector}`);
}

function directiveOf({ $patch }: JsonObject, site: Site): 'delete' | 'replace' | undefined {
  if ($patch === 'delete' || $patch === 'replace') return $patch;
  if ($patch !== undefined && $patch !== 'merge') site.at('$patch').refuse('$patch must be delete, replace or merge');
  return undefined;
}

function compileMembers(patch: JsonObject, site: Site): { gates: Gate[]; members: Member[] } {
  const gates: Gate[] = [];
  const members: Member[] = [];
  for (const [name, value] of Object.entries(patch)) {
    if (name === '$patch' || value === undefined) continue;
    const { type, key: field } = parseAnchor(name);
    const inner = within(site, field);
    const key = compileText(field, site).render;
    const unsupported = unsupportedDirective(name);
    if (unsupported) inner.refuse(unsupported);
    if (type !== 'none' && !isPatchAnchor(type)) inner.refuse(`the ${type} anchor cannot be used in a patch`);
    const isGate = type === 'condition' || type === 'global';
    // `(labels): {+(team): a}` asks only that the field exists, and then patches it.
    const adds = isJsonObject(value) && Object.keys(value).some((member) => parseAnchor(member).type === 'add');
    if (isGate) {
      // Kyverno compares scalars here as text, so `(enabled): true` fits a label too.
      const wanted = typeof value === 'boolean' || typeof value === 'number' ? String(value) : value;
      const fits: Pattern = adds ? () => 'pass' : compilePattern(wanted, inner);
      if (type === 'global') gates.unshift({ key, fits, otherwise: GLOBALLY_UNMET });
      else gates.push({ key, fits, otherwise: UNMET });
    }
    if (!isGate || adds) members.push({ key, resolve: compilePart(value, inner), ifAbsent: type === 'add' });
  }
  return { gates, members };
}

function compileObject(patch: JsonObject, site: Site): Resolver {
  const { gates, members } = compileMembers(patch, site);
  const directive = directiveOf(patch, site);
  const meansSomethingEmpty = directive !== undefined || Object.keys(patch).length === 0;
  return (value, frame) => {
    const object = isJsonObject(value) ? value : {};
    for (const { key, fits, otherwise } of gates) {
      const actual = ownValue(object, key(frame));
      if (actual === undefined || fits(actual, frame) !== 'pass') return otherwise;
    }
    let resolved: JsonObject | undefined = meansSomethingEmpty ? {} : undefined;
    for (const { key, resolve, ifAbsent } of members) {
      const field = key(frame);
      const actual = ownValue(object, field);
      if (ifAbsent && actual !== undefined) continue;
      const part = resolve(actual, frame);
      if (typeof part === 'symbol') return part;
      if (part !== undefined) setOwn((resolved ??= {}), field, part);
    }
    return resolved && directive ? instruct(resolved, directive) : resolved;
  };
}

/** What one item of a patch's list contributes, given the list in the resource. */
type ItemResolver = (list: Json[] | undefined, frame: Frame) => Json[] | typeof GLOBALLY_UNMET;

/** An item with a global anchor patches nothing: it asks that the list holds a match, or is empty. */
function globalItem(resolve: Resolver): ItemResolver {
  return (list, frame) => {
    const results = (list ?? [undefined]).map((item) => resolve(item, frame));
    const failed = results.includes(GLOBALLY_UNMET) && results.every((result) => typeof result === 'symbol');
    return failed ? GLOBALLY_UNMET : [];
  };
}

/** An item with other anchors patches each item that meets them. As in Kyverno, only items with a name count. */
function anchoredItem(resolve: Resolver, directive: 'delete' | 'replace' | undefined): ItemResolver {
  return (list = [], frame) =>
    list.flatMap((item, index) => {
      if (!isJsonObject(item) || item.name === undefined) return [];
      const change = resolve(item, frame);
      if (!isJsonObject(change)) return [];
      if (directive) return [instruct({ ...(directive === 'delete' ? item : change), name: item.name }, directive)];
      return [instruct({ ...change, name: item.name }, index)];
    });
}

function compileItem(item: Json, site: Site): ItemResolver {
  const resolve = compilePart(item, site);
  if (hasAnchor(item, (type) => type === 'global')) return globalItem(resolve);
  if (isJsonObject(item) && hasAnchor(item, isPatchAnchor)) return anchoredItem(resolve, directiveOf(item, site));
  return (_, frame) => {
    const change = resolve(undefined, frame);
    return change === undefined || typeof change === 'symbol' ? [] : [change];
  };
}

function compileList(patch: Json[], site: Site): Resolver {
  // An item that holds nothing but `$patch` speaks for the whole list.
  const isMarker = (item: Json): item is JsonObject => isJsonObject(item) && Object.keys(item).join() === '$patch';
  const marker = patch.find(isMarker);
  const directive = marker && directiveOf(marker, site);
  const items = patch.flatMap((item, i) => (isMarker(item) ? [] : [compileItem(item, within(site, i))]));
  return (value, frame) => {
    const resolved: Json[] = [];
    for (const resolve of items) {
      const changes = resolve(Array.isArray(value) ? value : undefined, frame);
      if (changes === GLOBALLY_UNMET) return changes;
      resolved.push(...changes);
    }
    if (directive) return instruct(resolved, directive);
    return resolved.length === 0 && patch.length > 0 ? undefined : resolved;
  };
}

function compilePart(patch: Json, site: Site): Resolver {
  if (Array.isArray(patch)) return compileList(patch, site);
  if (isJsonObject(patch)) return compileObject(patch, site);
  const { render } = compileValue(patch, site);
  return (_, frame) => render(frame);
}

/** `{{ @ }}` reads from `subject`. */
export function compileStrategicPatch(patch: Json, subject: Subject, site: Site): Patcher {
  if (!isJsonObject(patch) && typeof patch !== 'string') site.refuse('patchStrategicMerge must be an object');
  const resolve = compilePart(patch, site.withCurrent(subject));
  // The API server drops empty labels and the like, so a target that was given some would be written at every run.
  const makesParents = subject !== 'target';
  return (object, frame) => {
    const resolved = resolve(object, frame);
    return resolved === undefined || typeof resolved === 'symbol'
      ? object
      : strategicMerge(object, resolved, makesParents);
  };
}
