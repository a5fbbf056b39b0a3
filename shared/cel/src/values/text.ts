const SURROGATE = /[\ud800-\udfff]/;

/** CEL counts code points. A string with no surrogates can be indexed as it is. */
export function codePoints(text: string): string | string[] {
  return SURROGATE.test(text) ? Array.from(text) : text;
}

export function sliceCodePoints(points: string | string[], start: number, end?: number): string {
  const slice = points.slice(start, end);
  return typeof slice === 'string' ? slice : slice.join('');
}
