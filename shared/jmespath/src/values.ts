import { isJsonObject, jsonEquals, type Json, type JsonObject } from '@reeve/json';
import type { Evaluation } from './evaluation.ts';

/** Zero is true; null, false and whatever is empty are not. */
export function isTruthy(value: Json | undefined): boolean {
  if (typeof value !== 'object') return value !== undefined && value !== false && value !== '';
  if (value === null) return false;
  if (Array.isArray(value)) return value.length > 0;
  for (const key in value) if (value[key] !== undefined) return true;
  return false;
}

export function areEqual(left: Json, right: Json, evaluation: Evaluation): boolean {
  if (left === right) return true;
  if (typeof left !== 'object' || typeof right !== 'object') return false;
  evaluation.chargeDeeply(right);
  return jsonEquals(left, right);
}

export function typeName(value: Json): string {
  if (value === null) return 'null';
  return Array.isArray(value) ? 'array' : typeof value;
}

export function keysOf(object: JsonObject): string[] {
  return Object.keys(object).filter((key) => object[key] !== undefined);
}

export function valuesOf(object: JsonObject): Json[] {
  return Object.values(object).filter((value) => value !== undefined);
}

/** Pays for a value's top level. */
export function chargeShallowly(value: Json, evaluation: Evaluation): void {
  if (typeof value === 'string') evaluation.chargeCharacters(value.length);
  else if (Array.isArray(value)) evaluation.charge(value.length);
  else if (isJsonObject(value)) evaluation.charge(Object.keys(value).length);
}

/** By code point, as Go orders strings. JavaScript's `<` puts emoji before U+E000 to U+FFFF. */
export function compareText(left: string, right: string): number {
  let index = 0;
  while (index < left.length && left.charCodeAt(index) === right.charCodeAt(index)) index++;
  return Math.sign((left.codePointAt(index) ?? -1) - (right.codePointAt(index) ?? -1));
}
