import type { Json } from '@reeve/json';
import { JmespathSyntaxError } from './errors.ts';

/** Longer ones come first, so that `||` is not read as two pipes. */
const PUNCTUATION = [
  ...(['[?', '[]', '||', '&&', '==', '!=', '<=', '>='] as const),
  ...(['.', '*', ',', ':', '{', '}', '[', ']', '(', ')', '@', '|', '&', '!', '<', '>'] as const),
];

export type Token = { readonly column: number } & (
  | { readonly type: (typeof PUNCTUATION)[number] | 'end' }
  | { readonly type: 'name' | 'quoted name'; readonly name: string }
  | { readonly type: 'number'; readonly value: number }
  | { readonly type: 'literal'; readonly value: Json }
);

const WORD = /[ \t\r\n]+|([A-Za-z_]\w*)|(-?\d+)/y;

export function tokenize(source: string): Token[] {
  const tokens: Token[] = [];
  let position = 0;
  while (position < source.length) {
    const column = position + 1;
    const character = source.charAt(position);
    WORD.lastIndex = position;
    const [word, name, digits] = WORD.exec(source) ?? [];
    if (word !== undefined) {
      if (name !== undefined) tokens.push({ type: 'name', name, column });
      if (digits !== undefined) tokens.push({ type: 'number', value: Number(digits), column });
      position += word.length;
    } else if (`'"\``.includes(character)) {
      const close = findClosingQuote(source, position);
      tokens.push(quotedToken(character, source.slice(position + 1, close), column));
      position = close + 1;
    } else {
      const type = PUNCTUATION.find((candidate) => source.startsWith(candidate, position));
      if (type === undefined) throw new JmespathSyntaxError(`Unknown char: '${character}'`, column);
      tokens.push({ type, column });
      position += type.length;
    }
  }
  return tokens;
}

/** In a raw string a backslash escapes only a quote, so `\\` stays two characters. */
function findClosingQuote(source: string, open: number): number {
  const quote = source.charAt(open);
  for (let position = open + 1; position < source.length; position++) {
    if (source[position] === quote) return position;
    if (source[position] === '\\' && (quote !== "'" || source[position + 1] === quote)) position++;
  }
  throw new JmespathSyntaxError(`Unclosed delimiter: ${quote}`, open + 1);
}

function quotedToken(quote: string, body: string, column: number): Token {
  if (quote === "'") return { type: 'literal', value: body.replaceAll("\\'", "'"), column };
  try {
    return quote === '"'
      ? { type: 'quoted name', name: JSON.parse(`"${body}"`) as string, column }
      : { type: 'literal', value: JSON.parse(body.replaceAll('\\`', '`')) as Json, column };
  } catch {
    throw new JmespathSyntaxError(`Invalid JSON between ${quote} and ${quote}`, column);
  }
}
