/** Controls, line separators, and the marks that reverse the direction of text. */
const STEERING = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

/** Names and errors come from the cluster, and must not steer the terminal. */
export const printable = (text: string): string => text.replace(STEERING, ' ');

/** JSON leaves some of those characters as they are. Escaped, they still read back the same. */
export function printableJson(value: unknown, indent?: number): string {
  const escape = (char: string): string =>
    char === '\n' ? char : `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(value, null, indent).replace(STEERING, escape);
}
