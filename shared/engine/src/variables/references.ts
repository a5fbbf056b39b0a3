import { isJsonObject, type Json } from '@reeve/json';
import type { Site } from '../evaluation/site.ts';
import { parseAnchor } from '../patterns/anchor.ts';

const REFERENCE = /\\\$\(|\$\((>=|<=|[<>!])?([^\s()]+)\)/g;

const CEL_FIELDS = ['validate.cel', 'celPreconditions'];

function follow(document: Json, from: readonly string[], reference: string): Json | undefined {
  const path = reference.startsWith('/') ? [] : [...from];
  for (const step of reference.split('/')) {
    if (step === '..') path.pop();
    else if (step !== '.' && step !== '') path.push(step);
  }
  return path.reduce<Json | undefined>((value, step) => {
    if (typeof value !== 'object' || value === null) return undefined;
    return Object.entries(value).find(([key]) => key === step || parseAnchor(key).key === step)?.[1];
  }, document);
}

/** Replaces each `$(./../other)` with the text at that place in the same document, and `\$(` with `$(`. */
export function resolveReferences<T>(document: T, site: Site): T {
  const inText = (text: string, path: string[]): string =>
    text.replace(REFERENCE, (whole, operator: string | undefined, reference: string | undefined) => {
      if (reference === undefined) return '$(';
      const found = follow(document as Json, path, reference);
      if (typeof found === 'string' || typeof found === 'number') return `${operator ?? ''}${found}`;
      site.refuse(`reference ${whole} not resolved at path /${path.join('/')}; for literal text, write \\${whole}`);
      return whole;
    });
  const visit = (value: Json | undefined, path: string[]): Json | undefined => {
    if (CEL_FIELDS.includes(path.join('.'))) return value;
    if (typeof value === 'string') return inText(value, path);
    if (Array.isArray(value)) return value.map((item, i) => visit(item, [...path, String(i)]) ?? null);
    if (!isJsonObject(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([k, v]) => [inText(k, path), visit(v, [...path, k])]));
  };
  return JSON.stringify(document).includes('$(') ? (visit(document as Json, []) as T) : document;
}
