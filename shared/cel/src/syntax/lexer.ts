import { CelCompileError, type Position } from '../errors.ts';
import type { Value } from '../values/value.ts';
import { readQuoted } from './quoted.ts';

export interface Token {
  readonly kind: 'symbol' | 'word' | 'quotedWord' | 'int' | 'uint' | 'double' | 'quoted' | 'end';
  readonly text: string;
  readonly at: Position;
  /** The string or bytes of a quoted token. */
  readonly value?: Value;
}

const BLANK = /[ \t\r\n\f]+|\/\/[^\n]*/y;
const OPENING_QUOTE = /[bB]?[rR]?(?:"""|'''|"|')/y;
const PATTERNS: readonly (readonly [Token['kind'], RegExp])[] = [
  ['quoted', OPENING_QUOTE],
  ['word', /[A-Za-z_]\w*/y],
  ['double', /\d*\.\d+(?:[eE][+-]?\d+)?|\d+[eE][+-]?\d+/y],
  ['uint', /(?:0x[\da-fA-F]+|\d+)[uU]/y],
  ['int', /0x[\da-fA-F]+|\d+/y],
  ['symbol', /&&|\|\||[=!<>]=|[-+*/%!<>?:.,()[\]{}]/y],
  ['quotedWord', /`[\w./ -]+`/y],
];

export function syntaxError(reason: string, at: Position): CelCompileError {
  return new CelCompileError(`Syntax error: ${reason}`, at);
}

/** The last token is always of kind `end`. */
export function tokenize(source: string): Token[] {
  const tokens: Token[] = [];
  let line = 1;
  let lineStart = 0;
  let offset = 0;
  while (offset < source.length) {
    let text = matchAt(BLANK, source, offset);
    if (text === undefined) {
      const token = readToken(source, offset, { line, column: offset - lineStart + 1 });
      tokens.push(token);
      text = token.text;
    }
    for (let index = text.indexOf('\n'); index !== -1; index = text.indexOf('\n', index + 1)) {
      line++;
      lineStart = offset + index + 1;
    }
    offset += text.length;
  }
  tokens.push({ kind: 'end', text: '', at: { line, column: offset - lineStart + 1 } });
  return tokens;
}

function readToken(source: string, offset: number, at: Position): Token {
  for (const [kind, pattern] of PATTERNS) {
    const text = matchAt(pattern, source, offset);
    if (text === undefined) continue;
    if (kind !== 'quoted') return { kind, text, at };
    const quoted = readQuoted(source, offset, text);
    if (typeof quoted === 'string') throw syntaxError(quoted, at);
    return { kind, text: source.slice(offset, quoted.end), at, value: quoted.value };
  }
  throw syntaxError(`unexpected character '${String.fromCodePoint(source.codePointAt(offset) ?? 0)}'`, at);
}

function matchAt(pattern: RegExp, source: string, offset: number): string | undefined {
  pattern.lastIndex = offset;
  return pattern.test(source) ? source.slice(offset, pattern.lastIndex) : undefined;
}
