import { EvaluationError } from '../evaluation/evaluation-error.ts';
import type { Evaluator } from '../evaluation/frame.ts';
import type { Site } from '../evaluation/site.ts';
import { markVariables, textOf } from '../variables/marks.ts';
import { compileParts } from '../variables/template.ts';

const BEFORE_API_VERSION = /^\/?(apis?\/)?$/;

/** A value fills one segment or query value, unless it stands for the whole path or for an `apiVersion`. */
function encode(value: string, before: string): string {
  if (before === '') return value;
  const text = Buffer.from(value).toString(); // Mends lone surrogates, which cannot be encoded.
  if (before.includes('?')) return encodeURIComponent(text);
  const segments = text.split('/');
  if (segments.length > (BEFORE_API_VERSION.test(before) ? 2 : 1)) {
    throw new EvaluationError('a variable within a urlPath cannot hold /');
  }
  return segments.map(encodeURIComponent).join('/');
}

export function compileUrlPath(urlPath: string, site: Site): Evaluator<string> {
  const parts = compileParts(markVariables(urlPath.trim(), site), site);
  return (frame) => {
    let path = '';
    for (const part of parts) path += typeof part === 'string' ? part : encode(textOf(part(frame)), path);
    return path.startsWith('/') ? path : `/${path}`;
  };
}
