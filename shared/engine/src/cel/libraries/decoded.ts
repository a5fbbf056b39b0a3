import { CelError, charge, double, type Value } from '@reeve/cel';
import { isJsonObject, type Json } from '@reeve/json';

const MAX_DEPTH = 512;

/** Parsed text as Kyverno's libraries give it: every number is a double, unlike those of a Kubernetes object. */
export function decoded(json: Json, depth = 0): Value {
  charge(1);
  if (depth > MAX_DEPTH) throw new CelError(`the value is nested more than ${MAX_DEPTH} levels deep`);
  if (typeof json === 'number') return double(json);
  if (Array.isArray(json)) return json.map((item) => decoded(item, depth + 1));
  if (!isJsonObject(json)) return json;
  return Object.fromEntries(Object.entries(json).map(([key, member]) => [key, decoded(member ?? null, depth + 1)]));
}

/** `undefined` for text that is not JSON. The parser's message is dropped: it quotes the text, perhaps a Secret's. */
export function decodeJson(text: string): Value | undefined {
  try {
    return decoded(JSON.parse(text) as Json);
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}
