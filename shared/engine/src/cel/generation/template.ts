import { toJson } from '@reeve/cel';
import { isJsonObject, type Json } from '@reeve/json';
import { parseYamlDocuments, YamlError } from '@reeve/yaml';
import { EvaluationError } from '../../evaluation/evaluation-error.ts';
import type { KindSelector } from '../../lookups.ts';
import { kindSelectorOf } from '../../match/kind-selector.ts';
import type { Activation, Expression } from '../activation.ts';
import { isPolicyError, type Scope } from '../scope.ts';
import { generate } from './generator.ts';
import { splitPlaceholders } from './placeholders.ts';

export interface Generation {
  /** Asks for its objects on the activation. */
  run: Expression<unknown>;
  /** Those that can be told without running it. */
  kinds: KindSelector[];
}

/** A placeholder that is the whole text gives a value of any type. One inside a text must give a scalar. */
function compileText(text: string, scope: Scope): Expression<Json> {
  const pieces = splitPlaceholders(text);
  const parts = pieces.map((piece): Expression<Json> => {
    if (typeof piece === 'string') return () => piece;
    const evaluate = scope.expression(piece.expression);
    return (activation) => {
      const value = toJson(evaluate(activation));
      if (pieces.length === 1 || typeof value !== 'object') return value;
      const placeholder = JSON.stringify(piece.expression);
      throw new EvaluationError(`placeholder ${placeholder} embedded in a string must evaluate to a scalar`);
    };
  });
  const [only] = parts;
  if (only && parts.length === 1) return only;
  return (activation) => parts.map((part) => part(activation) as string | number | boolean).join('');
}

/** The YAML is parsed before any placeholder is filled, so a value can never add structure to it. */
function compileValue(value: Json, scope: Scope): Expression<Json> {
  if (typeof value === 'string') return compileText(value, scope);
  if (Array.isArray(value)) {
    const items = value.map((item) => compileValue(item, scope));
    return (activation) => items.map((item) => item(activation));
  }
  if (!isJsonObject(value)) return () => value;
  const members = Object.entries(value).map(([key, member]) => {
    if (/(?<!\\)\(\(/.test(key)) throw new EvaluationError('placeholders are not supported in mapping keys');
    return [key, compileValue(member ?? null, scope)] as const;
  });
  return (activation) => Object.fromEntries(members.map(([key, member]) => [key, member(activation)]));
}

function readDocuments(text: string, interpolates: boolean): Json[] {
  const documents = parseYamlDocuments(text);
  if (documents.length === 0) throw new EvaluationError('template must contain at least one YAML document');
  const isPlaceholder = (document: Json): boolean =>
    interpolates && typeof document === 'string' && /^\(\(.*\)\)$/s.test(document);
  if (documents.every((document) => isJsonObject(document) || isPlaceholder(document))) return documents;
  throw new EvaluationError('document must be a mapping describing a resource');
}

function kindsOf(document: Json): KindSelector[] {
  const { apiVersion, kind } = isJsonObject(document) ? document : {};
  const isFixed = typeof apiVersion === 'string' && typeof kind === 'string' && !(apiVersion + kind).includes('((');
  return isFixed ? [kindSelectorOf(apiVersion, kind)] : [];
}

function namespaceFor(object: Json, home: string | undefined): string {
  const named = isJsonObject(object) && isJsonObject(object.metadata) ? object.metadata.namespace : undefined;
  const namespace = typeof named === 'string' && named !== '' ? named : (home ?? '');
  if (home === undefined || namespace === home) return namespace;
  const refused = `cannot generate resources into namespace "${namespace}"`;
  throw new EvaluationError(`cross-namespace generation denied: a policy in namespace "${home}" ${refused}`);
}

function render(documents: readonly Expression<Json>[], activation: Activation): Json[] {
  try {
    return documents.map((document) => document(activation));
  } catch (error) {
    throw isPolicyError(error) ? new EvaluationError(`failed to render generation template: ${error.message}`) : error;
  }
}

/** `scope` is at the template's `value`. */
export function compileTemplate(template: { value: string; interpolate: string }, scope: Scope): Generation {
  try {
    const interpolates = template.interpolate === 'cel';
    const written = readDocuments(template.value, interpolates);
    const documents = written.map((document) => (interpolates ? compileValue(document, scope) : () => document));
    return {
      kinds: written.flatMap(kindsOf),
      run(activation) {
        for (const object of render(documents, activation))
          generate(activation, namespaceFor(object, scope.home), object);
      },
    };
  } catch (error) {
    if (error instanceof YamlError) scope.refuse(`failed to parse YAML: ${error.message}`);
    else if (error instanceof EvaluationError) scope.refuse(error.message);
    else throw error;
    return { kinds: [], run: () => undefined };
  }
}
