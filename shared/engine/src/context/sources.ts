import type { ContextEntry, RegistryCredentials } from '@reeve/api';
import type { Json } from '@reeve/json';
import { EvaluationError, isForgivable } from '../evaluation/evaluation-error.ts';
import type { Evaluator, Frame } from '../evaluation/frame.ts';
import type { Site } from '../evaluation/site.ts';
import { accessOf, checkProviders } from '../images/access.ts';
import { compileLookup, compileTransform } from '../variables/query.ts';
import { compileText, compileValue } from '../variables/template.ts';

export type Source<K extends keyof ContextEntry> = NonNullable<ContextEntry[K]>;

export function compileOptional(value: Json | undefined, site: Site): Evaluator | undefined {
  return value === undefined || value === null ? undefined : compileValue(value, site).render;
}

/** Applies an entry's `jmesPath`, if it has one, to what was fetched. */
export function compileShaping(jmesPath: string | undefined, site: Site): (frame: Frame, value: Json) => Json {
  return jmesPath ? compileTransform(jmesPath, site.at('jmesPath')) : (_, value) => value;
}

export function compileVariableEntry(name: string, spec: Source<'variable'>, site: Site): Evaluator {
  const { jmesPath } = spec;
  const value = compileOptional(spec.value, site.at('value'));
  const fallback = compileOptional(spec.default, site.at('default'));
  if (!jmesPath && !value) site.refuse('a variable must define a value or a jmesPath expression');
  if (!jmesPath && fallback)
    site.refuse('a variable must define a default value only when a jmesPath expression is defined');
  const query = jmesPath && !value ? compileLookup(jmesPath, site.at('jmesPath')) : compileShaping(jmesPath, site);
  return (frame) => {
    let result = value?.(frame) ?? null;
    try {
      result = query(frame, result);
    } catch (error) {
      if (!fallback || !isForgivable(error)) throw error;
      result = null;
    }
    result ??= fallback?.(frame) ?? null;
    if (result !== null) return result;
    throw new EvaluationError(`failed to add context entry for variable ${name} since it evaluated to nil`);
  };
}

export function compileConfigMap(entry: string, spec: Source<'configMap'>, site: Site): Evaluator {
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

/** The name is `entry` or `entry.projection`. */
export function compileGlobalReference(entry: string, spec: Source<'globalReference'>, site: Site): Evaluator {
  if (!spec.name) site.at('name').refuse('a name is required for globalReference context entry');
  const nameOf = compileText(spec.name, site.at('name')).render;
  const shape = compileShaping(spec.jmesPath, site);
  return (frame) => {
    const [name = '', projection] = nameOf(frame).split('.');
    const data = frame.cluster.globalEntry(name, projection);
    if (data !== undefined) return shape(frame, data);
    throw new EvaluationError(`failed to load context entry ${entry}: failed to fetch entry key=${name}`);
  };
}

export function compileImageRegistry(entry: string, spec: Source<'imageRegistry'>, site: Site): Evaluator {
  if (!spec.reference) site.at('reference').refuse('a ref is required for imageRegistry context entry');
  const referenceOf = compileText(spec.reference, site.at('reference')).render;
  const shape = compileShaping(spec.jmesPath, site);
  const { imageRegistryCredentials: written } = spec;
  const credentialsSite = site.at('imageRegistryCredentials');
  checkProviders(written, credentialsSite);
  const secrets = (written?.secrets ?? []).map((name, i) => compileText(name, credentialsSite.at('secrets', i)).render);
  return (frame) => {
    const reference = referenceOf(frame);
    const credentials: RegistryCredentials = { ...written, secrets: secrets.map((render) => render(frame)) };
    const data = frame.cluster.image(reference, accessOf(credentials, frame.cluster.home));
    if (data !== undefined) return shape(frame, data);
    throw new EvaluationError(`failed to load context entry ${entry}: failed to fetch image descriptor: ${reference}`);
  };
}
