const LITERAL = String.raw`[\w /:@=,;<>%&#!~"'-]|\\[.*+?()[\]{}|^$/\\]`;
const CLASS = String.raw`\[\^?(?:a-[fz]|A-[FZ]|[01]-9|[\w./:@])+-?\]`;
const CHARACTER = String.raw`(?:${LITERAL}|${CLASS}|\\[dw]|\.)`;
const FIXED = new RegExp(String.raw`^\^?${CHARACTER}*\$?$`);
const ONE_REPETITION = new RegExp(String.raw`^\^${CHARACTER}+[*+?]${CHARACTER}*\$?$`);
const TOKEN = /\\.|\[[^\]]*\]|./g;
const MAX_LENGTH = 100;

/**
 * V8's own engine, for the patterns on which it agrees with RE2 and cannot backtrack without bound. Each alternative
 * is a row of single characters, of which one may repeat if the row is anchored at the start. Then there are at most
 * as many attempts as the text has positions, each no longer than the row.
 */
export function nativeEquivalent(pattern: string): RegExp | undefined {
  if (pattern.length > MAX_LENGTH) return undefined;
  if (!pattern.split('|').every((row) => FIXED.test(row) || ONE_REPETITION.test(row))) return undefined;
  // JavaScript's dot also stops at a carriage return and at Unicode's line separators.
  return new RegExp(
    pattern.replace(TOKEN, (token) => (token === '.' ? '[^\\n]' : token)),
    'u',
  );
}
