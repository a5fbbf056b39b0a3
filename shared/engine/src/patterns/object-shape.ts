import { isJsonObject, type JsonObject } from '@reeve/json';
import { hasAnchor, parseAnchor, type AnchorType } from './anchor.ts';
import { compileMember, type Member } from './member-shape.ts';
import { differs, isSkip, printType, skipped, type Mismatch } from './mismatch.ts';
import type { Place, Shape, Walk } from './place.ts';

const LEADING: readonly AnchorType[] = ['condition', 'equality', 'negation', 'existence'];

/** An unmet condition skips the object. What is skipped deeper down does so only if no other anchor applied. */
function checkAnchors(anchors: readonly Member[], object: JsonObject, walk: Walk): Mismatch | undefined {
  let skips: Mismatch[] | undefined;
  let isUnmet = false;
  let applied = false;
  for (const anchor of anchors) {
    const mismatch = anchor(object, walk);
    if (!mismatch) applied = true;
    else if (isSkip(mismatch)) {
      (skips ??= []).push(mismatch);
      isUnmet ||= mismatch.kind === 'unmet';
    } else if (!isUnmet) return mismatch;
  }
  return skips && (isUnmet || !applied) ? skipped(skips) : undefined;
}

/**
 * The order decides between a skip and a failure, and which path is reported, so it is Kyverno's: anchors by name,
 * then global anchors and fields with anchors inside by name backwards, then the other fields by name.
 */
export function compileObjectShape(pattern: JsonObject, place: Place): Shape {
  const anchors: Member[] = [];
  const fields: Member[] = [];
  const watched: { name: string; key: string }[] = [];
  for (const name of Object.keys(pattern).sort()) {
    const { type, key } = parseAnchor(name);
    const member = compileMember(type, key, pattern[name] ?? null, place);
    if (type === 'condition' || type === 'existence') watched.push({ name, key });
    if (LEADING.includes(type)) anchors.push(member);
    else if (type === 'global' || hasAnchor(pattern[name], (inner) => inner !== 'none')) fields.unshift(member);
    else fields.push(member);
  }
  return (value, walk) => {
    if (!isJsonObject(value)) {
      const types = `Expected map[string]interface {}, found ${printType(value)}`;
      return differs((at) => `pattern and resource have different structures. Path: ${at}. ${types}`);
    }
    const { sightings } = walk;
    if (sightings) {
      for (const { name, key } of watched) if (!sightings.get(name)) sightings.set(name, Object.hasOwn(value, key));
    }
    let mismatch = checkAnchors(anchors, value, walk);
    for (let index = 0; !mismatch && index < fields.length; index++) mismatch = fields[index]?.(value, walk);
    return mismatch;
  };
}
