import type { Json } from '@reeve/json';
import { EvaluationError } from '../evaluation/evaluation-error.ts';
import { MARK, splitMarked, textOf, type Marked, type Variable } from './marks.ts';

export type ValueOf = (variable: Variable) => Json;

/** Stands for any name, when an expression is examined before its values are known. */
export const UNKNOWN_NAME = '__unknown__';

/** A stretch of an expression: how to write it given the values, and an example for when there are none. */
interface Piece {
  write: (valueOf: ValueOf) => string;
  example: string;
}

const QUOTED_OR_MARK = new RegExp(
  String.raw`('(?:\\'|[^'])*'|"(?:\\.|[^"\\])*"|\x60(?:\\.|[^\x60\\])*\x60|${MARK})`,
  's',
);
const STRING_OR_MARK = new RegExp(String.raw`("(?:\\.|[^"\\])*"|${MARK})`, 's');
const FIELD_PATH = /^\w+(\.\w+|\[\d+\])*$/;

function quote(text: string): string {
  return JSON.stringify(text).replaceAll('`', '\\u0060');
}

function asJson(value: Json): string {
  let parsed = value;
  try {
    if (typeof value === 'string') parsed = JSON.parse(value) as Json;
  } catch {
    // Text that is not JSON is a string.
  }
  return JSON.stringify(parsed).replaceAll('`', '\\u0060');
}

function asIndex(value: Json): string {
  const text = textOf(value);
  if (!/^-?\d+$/.test(text)) throw new EvaluationError('a variable that is used as an index must be an integer');
  return text;
}

function asName(value: Json): string {
  if (typeof value === 'object') return `\`${asJson(value)}\``;
  return FIELD_PATH.test(textOf(value)) ? textOf(value) : quote(textOf(value));
}

function join(pieces: Piece[]): Piece {
  return {
    write: (valueOf) => pieces.map(({ write }) => write(valueOf)).join(''),
    example: pieces.map(({ example }) => example).join(''),
  };
}

function filled(marked: Marked, format: (value: Json) => string, example: string): Piece {
  return join(
    splitMarked(marked).map((part) =>
      typeof part === 'string'
        ? { write: () => part, example: part }
        : { write: (valueOf) => format(valueOf(part)), example },
    ),
  );
}

function quotedName(marked: Marked): Piece {
  return filled(marked, (value) => quote(textOf(value)).slice(1, -1), UNKNOWN_NAME);
}

/** A raw string cannot hold every text, so it is rewritten as a JSON literal. */
function rawString({ text, variables }: Marked): Piece {
  const { write } = filled({ text: text.slice(1, -1).replaceAll("\\'", "'"), variables }, textOf, '');
  return { write: (valueOf) => `\`${quote(write(valueOf))}\``, example: "''" };
}

function jsonLiteral({ text, variables }: Marked): Piece {
  const tokens = text.split(STRING_OR_MARK).map((token) => ({ text: token, variables }));
  return join(tokens.map((token) => (token.text.startsWith('"') ? quotedName(token) : filled(token, asJson, '0'))));
}

/**
 * Prepares a JMESPath expression that holds variables. Each value is escaped for the place it goes to, so it can be a
 * string, a literal, an index or a field path, but never an operator or a function call.
 */
export function prepareSplice({ text, variables }: Marked): Piece {
  const tokens = text.split(QUOTED_OR_MARK);
  return join(
    tokens.map((token, i) => {
      const marked = { text: token, variables };
      if (i % 2 === 0) return { write: () => token, example: token };
      if (token.startsWith("'")) return rawString(marked);
      if (token.startsWith('"')) return quotedName(marked);
      if (token.startsWith('`')) return jsonLiteral(marked);
      const isIndex = /[[:]\s*-?$/.test(tokens[i - 1] ?? '') && /^\s*[\]:]/.test(tokens[i + 1] ?? '');
      return isIndex ? filled(marked, asIndex, '0') : filled(marked, asName, UNKNOWN_NAME);
    }),
  );
}
