import type { ContextEntry } from '@reeve/api';
import type { Json } from '@reeve/json';
import { EvaluationError } from '../evaluation/evaluation-error.ts';
import type { Evaluator } from '../evaluation/frame.ts';
import type { Site } from '../evaluation/site.ts';
import { unsupportedSource } from '../unsupported.ts';
import { compileLookup, compileTransform } from '../variables/query.ts';
import { compileText, compileValue } from '../variables/template.ts';
import { compileUrlPath } from './url-path.ts';

type Source<K extends keyof ContextEntry> = NonNullable<ContextEntry[K]>;

const SOURCES = ['variable', 'configMap', 'apiCall', 'globalReference', 'imageRegistry'] as const;
const RESERVED = ['images', 'request', 'serviceAccountName', 'serviceAccountNamespace', 'element', 'elementIndex'];

function compileOptional(value: Json | undefined, site: Site): Evaluator | undefined {
  return value === undefined || value === null ? undefined : compileValue(value, site).render;
}

function compileVariableEntry(name: string, spec: Source<'variable'>, site: Site): Evaluator {
  const { jmesPath } = spec;
  const value = compileOptional(spec.value, site.at('value'));
  const fallback = compileOptional(spec.default, site.at('default'));
  if (!jmesPath && !value) site.refuse('a variable must define a value or a jmesPath expression');
  if (!jmesPath && fallback)
    site.refuse('a variable must define a default value only when a jmesPath expression is defined');
  const transform = jmesPath && value ? compileTransform(jmesPath, site.at('jmesPath')) : undefined;
  const lookup = jmesPath && !value ? compileLookup(jmesPath, site.at('jmesPath')) : undefined;
  return (frame) => {
    let result = value?.(frame) ?? null;
    try {
      if (transform) result = transform(frame, result);
      if (lookup) result = lookup(frame);
    } catch (error) {
      if (!fallback || !(error instanceof EvaluationError)) throw error;
      result = null;
    }
    result ??= fallback?.(frame) ?? null;
    if (result !== null) return result;
    throw new EvaluationError(`failed to add context entry for variable ${name} since it evaluated to nil`);
  };
}

function compileConfigMap(entry: string, spec: Source<'configMap'>, site: Site): Evaluator {
  if (!spec.name) site.refuse('a name is required for configMap context entry');
  if (!spec.namespace) site.refuse('a namespace is required for configMap context entry');
  const nameOf = compileText(spec.name, site.at('name')).render;
  const namespaceOf = compileText(spec.namespace ?? '', site.at('namespace')).render;
  return (frame) => {
    const name = nameOf(frame);
    const namespace = namespaceOf(frame) || (frame.cluster.home ?? 'default');
    const found = frame.cluster.get({ apiVersion: 'v1', kind: 'ConfigMap', namespace, name });
    if (found) return { data: found.data ?? null, metadata: found.metadata };
    throw new EvaluationError(
      `failed to retrieve config map for context entry ${entry}: ${namespace}/${name} not found`,
    );
  };
}

function compileApiCall(entry: string, spec: Source<'apiCall'>, site: Site): Evaluator {
  const { method, data = [], jmesPath } = spec;
  if (!spec.urlPath) site.refuse('a urlPath is required for apiCall context entry');
  const pathOf = compileUrlPath(spec.urlPath ?? '', site.at('urlPath'));
  const fields = Object.fromEntries(data.map(({ key, value }) => [key, value]));
  const bodyOf = method === 'POST' ? compileValue(fields, site.at('data')).render : undefined;
  const transform = jmesPath ? compileTransform(jmesPath, site.at('jmesPath')) : undefined;
  const fallback = compileOptional(spec.default, site.at('default'));
  return (frame) => {
    const answer = frame.cluster.call({ method, path: pathOf(frame), body: bodyOf?.(frame) });
    if (answer !== undefined) return transform ? transform(frame, answer) : answer;
    if (fallback) return fallback(frame);
    throw new EvaluationError(`failed to fetch data for APICall ${entry}: ${spec.urlPath} not found`);
  };
}

/** The loader of one context entry, or nothing when the entry is refused. */
export function compileEntry(entry: ContextEntry, site: Site): Evaluator | undefined {
  const { name, variable, configMap, apiCall } = entry;
  const reserved = RESERVED.find((word) => name === word || name.startsWith(`${word}.`));
  if (name === '') site.refuse('a name is required for context entries');
  if (reserved) site.refuse(`entry name ${name} is invalid as it conflicts with a pre-defined variable ${reserved}`);
  const [source, ...others] = SOURCES.filter((key) => entry[key] !== undefined);
  if (source === undefined || others.length > 0) {
    site.refuse('exactly one of configMap or apiCall or imageRegistry or variable is required for context entries');
    return undefined;
  }
  const feature = apiCall?.service ? 'apiCall.service' : source;
  const unsupported = unsupportedSource(feature);
  if (unsupported) site.at(feature).refuse(unsupported);
  else if (variable) return compileVariableEntry(name, variable, site.at(source));
  else if (configMap) return compileConfigMap(name, configMap, site.at(source));
  else if (apiCall) return compileApiCall(name, apiCall, site.at(source));
  return undefined;
}
