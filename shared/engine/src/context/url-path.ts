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

const BEFORE_PATH = /^[^/]*(\/\/[^/]*)?$/;

/** A variable can be the whole URL, or begin it. Later ones cannot end the host's name, nor add to the query. */
export function compileServiceUrl(source: string, site: Site): Evaluator<string> {
  const parts = compileParts(markVariables(source.trim(), site), site);
  const place = (value: string, before: string): string => {
    if (before === '' || before.includes('?')) return encode(value, before);
    if (value.split('/').includes('..'))
      throw new EvaluationError('a variable within a URL cannot hold .. as a segment');
    if (!BEFORE_PATH.test(before))
      return value
        .split('/')
        .map((segment) => encode(segment, '?'))
        .join('/');
    if (/^[\w.:-]*$/.test(value)) return value;
    throw new EvaluationError("a variable within a URL's host can hold only letters, digits and . : - _");
  };
  return (frame) =>
    parts.reduce<string>((url, part) => url + (typeof part === 'string' ? part : place(textOf(part(frame)), url)), '');
}
