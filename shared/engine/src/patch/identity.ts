import type { KubeObject } from '@reeve/api';
import { isJsonObject, type JsonObject } from '@reeve/json';
import { EvaluationError } from '../evaluation/evaluation-error.ts';

/** A patched target is written back where it was read, so it has to be the same object. */
export function keepingIdentity(before: KubeObject, patched: JsonObject): KubeObject {
  const { apiVersion, kind, metadata } = patched;
  const sameType = apiVersion === before.apiVersion && kind === before.kind;
  const sameName = isJsonObject(metadata) && metadata.name === before.metadata.name;
  if (sameType && sameName && metadata.namespace === before.metadata.namespace) return patched as KubeObject;
  throw new EvaluationError("a patch cannot change its target's apiVersion, kind, namespace or name");
}
