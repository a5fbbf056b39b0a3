import { isJsonObject, ownValue, type Json, type JsonObject } from '@reeve/json';
import { compileWildcard, hasWildcard } from '@reeve/wildcard';
import type { Frame } from '../evaluation/frame.ts';
import type { Site } from '../evaluation/site.ts';
import { compileText, compileValue, mapTemplate } from '../variables/template.ts';
import { parseAnchor, type AnchorType } from './anchor.ts';
import { compileScalarPattern } from './scalar-pattern.ts';

/** `skip` means that a conditional anchor did not hold, so the pattern says nothing about the value. */
export type Fit = 'pass' | 'fail' | 'skip';

/** `undefined` stands for a field that is not there. */
export type Pattern = (value: Json | undefined, frame: Frame) => Fit;

function compileLeaf(pattern: Json, site: Site): Pattern {
  const testOf = mapTemplate(compileValue(pattern, site), compileScalarPattern);
  return (value = null, frame) => {
    const test = testOf(frame);
    return test(value) || (Array.isArray(value) && value.every(test)) ? 'pass' : 'fail';
  };
}

/** A list pattern's first item describes every item of the value. */
function compileList([first]: Json[], site: Site): Pattern {
  if (first === undefined) return () => 'fail';
  const item = compilePattern(first, site.at(0));
  return (value, frame) => {
    if (!Array.isArray(value)) return 'fail';
    let fit: Fit = value.length === 0 ? 'pass' : 'skip';
    for (const element of value) {
      const own = item(element, frame);
      if (own === 'fail') return own;
      if (own === 'pass') fit = own;
    }
    return fit;
  };
}

function compileExistence(patterns: Json, site: Site): Pattern {
  const wanted = (Array.isArray(patterns) ? patterns : [patterns]).map((item, i) => compilePattern(item, site.at(i)));
  return (value, frame) => {
    if (value === undefined) return 'pass';
    const found = Array.isArray(value) && wanted.every((fits) => value.some((item) => fits(item, frame) === 'pass'));
    return found ? 'pass' : 'fail';
  };
}

function compileMember(type: AnchorType, pattern: Json, site: Site): Pattern {
  if (type === 'negation') return (value) => (value === undefined ? 'pass' : 'fail');
  if (type === 'existence') return compileExistence(pattern, site);
  const fits = compilePattern(pattern, site);
  switch (type) {
    case 'condition':
      return (value, frame) => (value !== undefined && fits(value, frame) === 'pass' ? 'pass' : 'skip');
    case 'global':
      return (value, frame) => (value === undefined || fits(value, frame) === 'pass' ? 'pass' : 'skip');
    case 'equality':
      return (value, frame) => (value === undefined ? 'pass' : fits(value, frame));
    default:
      return pattern === '*' ? (value = null) => (value === null ? 'fail' : 'pass') : fits;
  }
}

function readerOf(key: string, withWildcards: boolean): (object: JsonObject) => Json | undefined {
  if (!withWildcards || !hasWildcard(key)) return (object) => ownValue(object, key);
  const matches = compileWildcard(key);
  return (object) => Object.entries(object).find(([name]) => matches(name))?.[1];
}

function compileObject(pattern: JsonObject, site: Site): Pattern {
  const withWildcards = /\.(labels|annotations)$/.test(site.path);
  const members = Object.entries(pattern).map(([name, member = null]) => {
    const { type, key } = parseAnchor(name);
    const reader = mapTemplate(compileText(key, site), (text) => readerOf(text, withWildcards));
    return {
      decides: type === 'condition' || type === 'global',
      reader,
      fits: compileMember(type, member, site.at(key)),
    };
  });
  members.sort((left, right) => Number(right.decides) - Number(left.decides));
  return (value, frame) => {
    if (!isJsonObject(value)) return 'fail';
    for (const { reader, fits } of members) {
      const fit = fits(reader(frame)(value), frame);
      if (fit !== 'pass') return fit;
    }
    return 'pass';
  };
}

/** Kyverno's overlay patterns, with every anchor. The keys of labels and annotations may hold wildcards. */
export function compilePattern(pattern: Json, site: Site): Pattern {
  if (Array.isArray(pattern)) return compileList(pattern, site);
  return isJsonObject(pattern) ? compileObject(pattern, site) : compileLeaf(pattern, site);
}
