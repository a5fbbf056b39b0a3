import { Bytes } from '../values/value.ts';

const ESCAPE = /\\(?:([abfnrtv\\?"'`])|[xX]([\da-fA-F]{2})|([0-3][0-7]{2})|u([\da-fA-F]{4})|U([\da-fA-F]{8}))/y;
const CONTROL_CODES: Readonly<Record<string, number>> = { a: 7, b: 8, t: 9, n: 10, v: 11, f: 12, r: 13 };

/** Text as it was written, or the code that an escape stands for. */
type Part = string | number;

/** Reads the string or bytes whose prefix and quotes, `opening`, stand at `start`. Returns the reason if it cannot. */
export function readQuoted(
  source: string,
  start: number,
  opening: string,
): { value: string | Bytes; end: number } | string {
  const quote = opening.replace(/^\w+/, '');
  const isBytes = /b/i.test(opening);
  const isRaw = /r/i.test(opening);
  const parts: Part[] = [];
  let textStart = start + opening.length;
  let offset = textStart;
  while (!source.startsWith(quote, offset)) {
    const character = source[offset];
    if (character === undefined || (quote.length === 1 && (character === '\n' || character === '\r'))) {
      return 'the string is not closed';
    }
    if (character !== '\\' || isRaw) {
      offset++;
      continue;
    }
    const code = readEscape(source, offset, isBytes);
    if (code === undefined) return `invalid escape sequence '${source.slice(offset, offset + 2)}'`;
    parts.push(source.slice(textStart, offset), code);
    offset = textStart = ESCAPE.lastIndex;
  }
  parts.push(source.slice(textStart, offset));
  return { value: join(parts, isBytes), end: offset + quote.length };
}

function readEscape(source: string, offset: number, isBytes: boolean): number | undefined {
  ESCAPE.lastIndex = offset;
  const [, letter, hex, octal, short, long = short] = ESCAPE.exec(source) ?? [];
  if (letter !== undefined) return CONTROL_CODES[letter] ?? letter.charCodeAt(0);
  if (hex !== undefined) return parseInt(hex, 16);
  if (octal !== undefined) return parseInt(octal, 8);
  if (long === undefined || isBytes) return undefined;
  const code = parseInt(long, 16);
  return code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff) ? undefined : code;
}

function join(written: readonly Part[], isBytes: boolean): string | Bytes {
  const parts = written.map((part) => (typeof part === 'string' ? part.replace(/\r\n?/g, '\n') : part));
  if (!isBytes) return parts.map((part) => (typeof part === 'string' ? part : String.fromCodePoint(part))).join('');
  return new Bytes(
    Buffer.concat(parts.map((part) => (typeof part === 'string' ? Buffer.from(part) : Buffer.of(part)))),
  );
}
