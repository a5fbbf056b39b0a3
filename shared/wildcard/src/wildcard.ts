const STAR = 0x2a;
const QUESTION_MARK = 0x3f;

export function hasWildcard(pattern: string): boolean {
  return pattern.includes('*') || pattern.includes('?');
}

/**
 * `*` matches any run of characters, `/` included, and `?` exactly one code point. Nothing can be escaped.
 * A match takes at worst the text's length times the longest stretch between stars.
 */
export function compileWildcard(pattern: string): (text: string) => boolean {
  if (pattern.includes('?')) return (text) => matchesByCharacter(pattern, text);
  if (pattern === '*') return () => true;
  const [prefix = '', ...middle] = pattern.split('*');
  const suffix = middle.pop();
  if (suffix === undefined) return (text) => text === pattern;
  return (text) => {
    if (!text.startsWith(prefix) || !text.endsWith(suffix)) return false;
    let position = prefix.length;
    for (const part of middle) {
      const found = text.indexOf(part, position);
      if (found < 0) return false;
      position = found + part.length;
    }
    return position <= text.length - suffix.length;
  };
}

/** Matches what any of the patterns does, and so nothing if there are none. */
export function compileWildcards(patterns: readonly string[]): (text: string) => boolean {
  const tests = patterns.map(compileWildcard);
  return (text) => tests.some((test) => test(text));
}

/** Only the latest star is ever retried: whatever an earlier one could swallow, the latest can too. */
function matchesByCharacter(pattern: string, text: string): boolean {
  let inPattern = 0;
  let inText = 0;
  let afterStar = -1;
  let swallowedUpTo = 0;
  while (inText < text.length) {
    const wanted = pattern.charCodeAt(inPattern);
    if (wanted === STAR) {
      afterStar = ++inPattern;
      swallowedUpTo = inText;
    } else if (wanted === QUESTION_MARK || wanted === text.charCodeAt(inText)) {
      inText += wanted === QUESTION_MARK ? widthAt(text, inText) : 1;
      inPattern++;
    } else if (afterStar < 0) {
      return false;
    } else {
      swallowedUpTo += widthAt(text, swallowedUpTo);
      inText = swallowedUpTo;
      inPattern = afterStar;
    }
  }
  while (pattern.charCodeAt(inPattern) === STAR) inPattern++;
  return inPattern === pattern.length;
}

function widthAt(text: string, index: number): number {
  return (text.codePointAt(index) ?? 0) > 0xffff ? 2 : 1;
}
