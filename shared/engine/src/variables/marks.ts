import { canonicalJson, type Json } from '@reeve/json';
import type { Site } from '../evaluation/site.ts';

/** One `{{ }}`. Its body holds marks for the variables that are nested in it. */
export interface Variable {
  /** As the policy wrote it, without the braces. */
  source: string;
  body: string;
}

/**
 * A policy's text with each variable replaced by a mark. The text can then be parsed as YAML, JMESPath or a path
 * before any value is known, which is what keeps values from becoming syntax.
 */
export interface Marked {
  text: string;
  variables: readonly Variable[];
}

/** Unicode sets these two characters aside for a program's own use. */
export const MARK = '\uFDD0\\d+\uFDD1';
const MARK_INDEX = /\uFDD0(\d+)\uFDD1/g;
const INNERMOST_VARIABLE = /(?<!\\)\{\{((?:\{[^{}]*\}|[^{}])*)\}\}/g;
const MAX_NESTING = 8;

/** The variables that have none inside them, with their braces. */
export function innermostVariables(text: string): string[] {
  return text.match(INNERMOST_VARIABLE) ?? [];
}

export function hasVariables(text: string | undefined): boolean {
  return text !== undefined && innermostVariables(text).length > 0;
}

export function markVariables(original: string, site: Site): Marked {
  const variables: Variable[] = [];
  if (/[\uFDD0\uFDD1]/.test(original)) site.refuse('text cannot hold the noncharacters U+FDD0 and U+FDD1');
  let text = original;
  for (let depth = 0; hasVariables(text); depth++) {
    if (depth === MAX_NESTING) {
      site.refuse(`variables nest more than ${MAX_NESTING} deep`);
      return { text: '', variables: [] };
    }
    text = text.replace(INNERMOST_VARIABLE, (_, inside: string) => {
      // `{{- x }}` asks that the value is not searched for variables, and none ever is.
      const body = inside.trim().replace(/^-\s*/, '');
      const source = body.replace(MARK_INDEX, (_mark, index: string) => `{{${variables[Number(index)]?.source}}}`);
      return `\uFDD0${variables.push({ source, body }) - 1}\uFDD1`;
    });
  }
  return { text: text.replaceAll('\\{{', '{{'), variables };
}

/** Literal text and variables, in order. No text is empty. */
export function splitMarked({ text, variables }: Marked): (string | Variable)[] {
  return text
    .split(MARK_INDEX)
    .map((piece, i) => (i % 2 === 0 ? piece : (variables[Number(piece)] ?? '')))
    .filter((part) => part !== '');
}

/** A value as it appears inside a longer text. */
export function textOf(value: Json): string {
  return typeof value === 'string' ? value : canonicalJson(value);
}
