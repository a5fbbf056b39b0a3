import { isJsonObject, type Json } from '@reeve/json';
import { withBoundedCache } from '../evaluation/bounded-cache.ts';
import { below, differs, isSkip, printValue, skipped, type Mismatch } from './mismatch.ts';
import { compileObjectShape } from './object-shape.ts';
import type { Place, Shape } from './place.ts';
import { compileScalarPattern } from './scalar-pattern.ts';

const compileText = withBoundedCache<(value: Json) => boolean>(compileScalarPattern);

/** On a list, a leaf describes every item. */
function compileLeaf(pattern: Json): Shape {
  const test = typeof pattern === 'string' ? compileText(pattern) : compileScalarPattern(pattern);
  return (value = null) => {
    if (Array.isArray(value) ? value.every(test) : test(value)) return undefined;
    return differs(
      (at) => `resource value '${printValue(value)}' does not match '${printValue(pattern)}' at path ${at}`,
    );
  };
}

/** Items whose conditions do not hold are passed over, and the list is skipped when all of them are. */
function compileItems(shapeAt: (index: number) => Shape | undefined): Shape {
  return (value, walk) => {
    const items = value as Json[];
    let skips: Mismatch[] | undefined;
    let applied = false;
    for (let index = 0; index < items.length; index++) {
      const shape = shapeAt(index);
      if (!shape) break;
      const mismatch = shape(items[index], walk);
      if (!mismatch) applied = true;
      else if (isSkip(mismatch)) (skips ??= []).push(below(index, mismatch));
      else return below(index, mismatch);
    }
    return skips && !applied ? skipped(skips) : undefined;
  };
}

function compileNestedLists(pattern: Json[], place: Place): Shape {
  const shapes = pattern.map((item, i) => compileShape(item, place.at(i)));
  const items = compileItems((index) => shapes[index]);
  return (value, walk) => {
    const { length } = value as Json[];
    if (length >= shapes.length) return items(value, walk);
    const lengths = `resource Array len is ${length} and pattern Array len is ${shapes.length}`;
    return differs(() => `validate Array failed, array length mismatch, ${lengths}`);
  };
}

/** The first item describes every item of the value. Only lists of lists are compared position by position. */
function compileListBody(pattern: Json[], place: Place): Shape {
  const [first] = pattern;
  if (first === undefined) return () => differs(() => 'pattern Array empty');
  return resolving(first, place.at(0), (item, own) => {
    if (Array.isArray(item))
      return item === first ? compileNestedLists(pattern, place) : compileNestedLists([item], own);
    const shape = compileResolved(item, own);
    return isJsonObject(item) ? compileItems(() => shape) : shape;
  });
}

function compileList(pattern: Json[], place: Place): Shape {
  const body = compileListBody(pattern, place);
  return (value, walk) =>
    Array.isArray(value)
      ? body(value, walk)
      : differs((at) => `validation rule failed at path ${at}, resource does not satisfy the expected overlay pattern`);
}

/** Builds a shape at once, or, where the pattern is a text with variables, from what that comes to in each walk. */
export function resolving(pattern: Json, place: Place, build: (pattern: Json, place: Place) => Shape): Shape {
  if (typeof pattern !== 'string') return build(pattern, place);
  const reading = place.readValue(pattern);
  const literal = place.literal();
  if ('fixed' in reading) return build(reading.fixed, literal);
  const { slot } = reading;
  return (value, walk) => build(walk.values[slot] ?? null, literal)(value, walk);
}

/** For a pattern that `resolving` has handed over. */
export function compileResolved(pattern: Json, place: Place): Shape {
  if (Array.isArray(pattern)) return compileList(pattern, place);
  return isJsonObject(pattern) ? compileObjectShape(pattern, place) : compileLeaf(pattern);
}

export function compileShape(pattern: Json, place: Place): Shape {
  return resolving(pattern, place, compileResolved);
}
