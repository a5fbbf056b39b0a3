import { isJsonObject, ownValue, type Json, type JsonObject } from '@reeve/json';
import { compileWildcard, hasWildcard } from '@reeve/wildcard';
import type { AnchorType } from './anchor.ts';
import { below, differs, printType, unmet, type Mismatch } from './mismatch.ts';
import type { Place, Shape, Walk } from './place.ts';
import { compileResolved, compileShape, resolving } from './shape.ts';

/** One key of an object pattern, with its value. It is given the whole object. */
export type Member = (object: JsonObject, walk: Walk) => Mismatch | undefined;

/** Stands for a required field that is not there, which is reported at its object. */
const ABSENT = differs(() => '');
const NO_KEY = differs(() => "conditional anchor key doesn't exist in the resource");
const FITS: Shape = () => undefined;

function compileExistence(patterns: Json, place: Place): Shape {
  const wanted = [patterns].flat().map((item, i) => compileShape(item, place.at(i)));
  return (value, walk) => {
    if (value === undefined) return undefined;
    if (!Array.isArray(value)) {
      const type = isJsonObject(value) ? 'map[string]interface {}' : printType(value);
      return differs(
        () => `invalid resource type ${type}: Existence ^ () anchor can be used only on list/array type resource`,
      );
    }
    if (wanted.every((shape) => value.some((item) => !shape(item, walk)))) return undefined;
    return differs((at) => `existence anchor validation failed at path ${at}`);
  };
}

function forbid(value: Json | undefined): Mismatch | undefined {
  if (value === undefined) return undefined;
  return { kind: 'forbidden', path: '', explain: (at) => `negation anchor matched in resource: ${at} is not allowed` };
}

function compileAnchored(type: AnchorType, pattern: Json, place: Place): Shape {
  if (type === 'negation') return forbid;
  if (type === 'existence') return compileExistence(pattern, place);
  const shape = compileResolved(pattern, place);
  switch (type) {
    case 'condition':
      return (value, walk) => {
        const mismatch = value === undefined ? NO_KEY : shape(value, walk);
        return mismatch && unmet('conditional', mismatch);
      };
    case 'global':
      return (value, walk) => {
        const mismatch = value === undefined ? undefined : shape(value, walk);
        return mismatch && unmet('global', mismatch);
      };
    case 'equality':
      return (value, walk) => (value === undefined ? undefined : shape(value, walk));
    default:
      return pattern === '*' ? (value) => (value === undefined || value === null ? ABSENT : undefined) : shape;
  }
}

function locate(key: string, mismatch: Mismatch | undefined): Mismatch | undefined {
  if (mismatch === ABSENT) return differs((at) => `${at}/${key} not found`);
  return mismatch && below(key, mismatch);
}

/** A key with wildcards describes every field that it matches. Without one, it is a field that is not there. */
function forKey(key: string, shape: Shape, withWildcards: boolean): Member {
  if (!withWildcards || !hasWildcard(key)) return (object, walk) => locate(key, shape(ownValue(object, key), walk));
  const matches = compileWildcard(key);
  return (object, walk) => {
    let found = false;
    for (const name in object) {
      if (!matches(name)) continue;
      found = true;
      const mismatch = shape(object[name], walk);
      if (mismatch) return locate(name, mismatch);
    }
    return found ? undefined : locate(key, shape(undefined, walk));
  };
}

export function compileMember(type: AnchorType, key: string, pattern: Json, object: Place): Member {
  const { holdsTags } = object;
  // Among labels and annotations, Kyverno leaves out whatever is not described by a text.
  const shape = resolving(pattern, object.at(key), (resolved, place) =>
    holdsTags && typeof resolved !== 'string' ? FITS : compileAnchored(type, resolved, place),
  );
  const reading = object.readKey(key);
  if ('fixed' in reading) return forKey(reading.fixed as string, shape, holdsTags);
  const { slot } = reading;
  return (value, walk) => forKey(walk.values[slot] as string, shape, holdsTags)(value, walk);
}
