import { EvaluationError } from '../../evaluation/evaluation-error.ts';

export type Piece = string | { expression: string };

/** Inside a placeholder, only string literals and parentheses decide where it ends. */
const TOKEN = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|["'()]/gs;

/** The index of the `))` that closes the placeholder whose expression begins at `start`. */
function closingOf(text: string, start: number): number {
  let depth = 0;
  for (const { 0: token, index } of text.slice(start).matchAll(TOKEN)) {
    if (token === '"' || token === "'") throw new EvaluationError('unterminated string literal in placeholder');
    if (token === '(') depth++;
    if (token !== ')' || depth-- > 0) continue;
    if (text[start + index + 1] !== ')') throw new EvaluationError('unbalanced parenthesis in placeholder');
    return start + index;
  }
  throw new EvaluationError("unterminated placeholder: missing closing '))'");
}

/** Splits a template's text at its `(( expression ))` placeholders. `\((` stands for two plain parentheses. */
export function splitPlaceholders(text: string): Piece[] {
  const pieces: Piece[] = [];
  const opening = /\\?\(\(/g;
  let from = 0;
  for (let found = opening.exec(text); found; found = opening.exec(text)) {
    pieces.push(text.slice(from, found.index));
    if (found[0] === '((') {
      const end = closingOf(text, opening.lastIndex);
      const expression = text.slice(opening.lastIndex, end).trim();
      if (expression === '') throw new EvaluationError('empty placeholder');
      pieces.push({ expression });
      opening.lastIndex = end + 2;
    } else pieces.push('((');
    from = opening.lastIndex;
  }
  return [...pieces, text.slice(from)].filter((piece) => piece !== '');
}
