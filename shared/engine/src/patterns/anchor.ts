import { isJsonObject, type Json } from '@reeve/json';

export type AnchorType = 'none' | 'condition' | 'global' | 'add' | 'equality' | 'existence' | 'negation';

const ANCHOR = /^([+<=X^]?)\((.+)\)$/s;
const TYPES: Record<string, AnchorType> = {
  '<': 'global',
  '+': 'add',
  '=': 'equality',
  '^': 'existence',
  X: 'negation',
};

/** Splits a pattern's key, such as `+(name)`, into its anchor and the field that it is about. */
export function parseAnchor(text: string): { type: AnchorType; key: string } {
  const [, sign = '', key] = ANCHOR.exec(text.trim()) ?? [];
  return key === undefined ? { type: 'none', key: text } : { type: TYPES[sign] ?? 'condition', key };
}

/** Whether a key at any depth has an anchor that passes the test. */
export function hasAnchor(value: Json | undefined, test: (type: AnchorType) => boolean): boolean {
  if (Array.isArray(value)) return value.some((item) => hasAnchor(item, test));
  if (!isJsonObject(value)) return false;
  return Object.entries(value).some(([key, member]) => test(parseAnchor(key).type) || hasAnchor(member, test));
}
