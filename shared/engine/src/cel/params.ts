import type { MatchResources, ParamKind, ParamRef, PolicyBinding, ValidationAction } from '@reeve/api';
import type { Json } from '@reeve/json';
import { EvaluationError } from '../evaluation/evaluation-error.ts';
import { after } from '../evaluation/eventually.ts';
import type { Matcher } from '../rule.ts';
import type { Expression } from './activation.ts';
import { compileMatchResources } from './match-resources.ts';

/** One use of a native admission policy. */
export interface Binding {
  /** Empty when the policy was given no binding. */
  name: string;
  /** The policy's constraints, narrowed by the binding's. */
  matcher: Matcher;
  actions: readonly ValidationAction[];
  /** The policy runs once for each. That is one null for a policy without parameters. */
  params: Expression<Json[]>;
}

export function compileParams(paramKind: ParamKind | undefined, paramRef: ParamRef | undefined): Expression<Json[]> {
  if (!paramKind || !paramRef) return () => [null];
  const kind = { apiVersion: paramKind.apiVersion ?? '', kind: paramKind.kind ?? '' };
  const { name, selector } = paramRef;
  return ({ cluster, input }) => {
    const isNamespaced = cluster.isNamespaced(kind);
    const namespace = isNamespaced ? paramRef.namespace || input.namespace : undefined;
    if (namespace === '') throw new EvaluationError("can't use namespaced paramRef to match cluster-scoped resources");
    if (!isNamespaced && paramRef.namespace) {
      throw new EvaluationError('paramRef.namespace must not be provided for a cluster-scoped `paramKind`');
    }
    const found = name
      ? [cluster.get({ ...kind, namespace, name }) ?? []].flat()
      : cluster.list({ ...kind, namespace, selector });
    if (found.length === 0 && paramRef.parameterNotFoundAction !== 'Allow')
      throw new EvaluationError('no params found');
    return found;
  };
}

function narrowed(matcher: Matcher, resources: MatchResources | undefined): Matcher {
  if (!resources) return matcher;
  const narrowing = compileMatchResources(resources);
  return {
    ...matcher,
    matches: (input, lookups) =>
      after(matcher.matches(input, lookups), (matches) => matches && narrowing.matches(input, lookups)),
  };
}

/** The API server runs a policy once for each selected object. Kyverno's CLI gives it all of them, as a List. */
function asOneList(params: Expression<Json[]>): Expression<Json[]> {
  return (activation) => {
    const items = params(activation);
    return items.length === 0 ? [] : [{ items }];
  };
}

/** A policy without bindings is taken as bound to everything, so that it can be tried by itself. */
export function compileBindings(
  spec: { matchConstraints?: MatchResources; paramKind?: ParamKind },
  bindings: readonly PolicyBinding[],
): Binding[] {
  // The API server refuses rules that name no operation, but Kyverno's tests run them.
  const anyOperation = spec.matchConstraints?.resourceRules?.every(({ operations }) => operations === undefined);
  const matcher = compileMatchResources(spec.matchConstraints, { anyOperation });
  if (bindings.length === 0) return [{ name: '', matcher, actions: [], params: compileParams(undefined, undefined) }];
  const expectsList = /\bparams\.\??items\b/.test(JSON.stringify(spec));
  return bindings.map(({ metadata, spec: { matchResources, validationActions = [], paramRef } }) => {
    const params = compileParams(spec.paramKind, paramRef);
    return {
      name: metadata.name,
      matcher: narrowed(matcher, matchResources),
      actions: validationActions,
      params: expectsList && paramRef?.selector ? asOneList(params) : params,
    };
  });
}
