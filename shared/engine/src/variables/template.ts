import { isJsonObject, setOwn, type Json, type JsonObject } from '@reeve/json';
import { EvaluationError } from '../evaluation/evaluation-error.ts';
import type { Evaluator } from '../evaluation/frame.ts';
import type { Site } from '../evaluation/site.ts';
import { markVariables, splitMarked, textOf, type Marked } from './marks.ts';
import { compileVariable } from './query.ts';

/** A value of a policy. One without variables is `constant`, and every evaluation shares it. */
export interface Template<T = Json> {
  render: Evaluator<T>;
  constant?: T;
}

export type StringCompiler = (text: string, site: Site) => Template;

export function constant<T>(value: T): Template<T> {
  return { render: () => value, constant: value };
}

/** Applies `convert` once if the template is constant, and otherwise to each rendering. */
export function mapTemplate<T, U>(template: Template<T>, convert: (value: T) => U): Evaluator<U> {
  if (template.constant === undefined) return (frame) => convert(template.render(frame));
  const converted = convert(template.constant);
  return () => converted;
}

/** Literal text, and an evaluator for each variable. */
export function compileParts(marked: Marked, site: Site): (string | Evaluator)[] {
  return splitMarked(marked).map((part) =>
    typeof part === 'string' ? part : compileVariable(part, marked.variables, site),
  );
}

/** A text that is one variable takes that variable's value, whatever its type. */
export function compileMarked(marked: Marked, site: Site): Template {
  const parts = compileParts(marked, site);
  const [only] = parts;
  if (parts.every((part) => typeof part === 'string')) return constant(marked.text);
  if (parts.length === 1 && typeof only === 'function') return { render: only };
  return {
    render(frame) {
      let text = '';
      for (const part of parts) text += typeof part === 'string' ? part : textOf(part(frame));
      return text;
    },
  };
}

const compileString: StringCompiler = (text, site) => compileMarked(markVariables(text, site), site);

/** For a key, a name or a namespace, which only a scalar can be. */
export function compileText(text: string, site: Site, compile = compileString): Template<string> {
  const { render, constant: fixed } = compile(text, site);
  if (typeof fixed === 'string') return constant(fixed);
  const { path } = site;
  return {
    render(frame) {
      const value = render(frame);
      if (typeof value === 'object')
        throw new EvaluationError(`expected string after substituting variables at ${path}`);
      return String(value);
    },
  };
}

function compileList(list: Json[], site: Site, compile: StringCompiler): Template {
  const items = list.map((item, i) => compileValue(item, site.at(i), compile));
  if (items.every((item) => item.constant !== undefined)) return constant(items.map((item) => item.constant ?? null));
  return { render: (frame) => items.map((item) => item.render(frame)) };
}

function compileObject(object: JsonObject, site: Site, compile: StringCompiler): Template {
  const members = Object.entries(object).flatMap(([name, member]) => {
    if (member === undefined) return [];
    return [{ key: compileText(name, site, compile), value: compileValue(member, site.at(name), compile) }];
  });
  if (members.every(({ key, value }) => key.constant !== undefined && value.constant !== undefined)) {
    return constant(Object.fromEntries(members.map(({ key, value }) => [key.constant ?? '', value.constant])));
  }
  return {
    render(frame) {
      const rendered: JsonObject = {};
      for (const { key, value } of members) setOwn(rendered, key.render(frame), value.render(frame));
      return rendered;
    },
  };
}

/** Compiles the variables in any JSON, keys included. What they yield is data: it is never searched for more. */
export function compileValue(value: Json, site: Site, compile = compileString): Template {
  if (typeof value === 'string') return compile(value, site);
  if (Array.isArray(value)) return compileList(value, site, compile);
  return isJsonObject(value) ? compileObject(value, site, compile) : constant(value);
}
