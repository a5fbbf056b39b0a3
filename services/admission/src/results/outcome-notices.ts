import { joinApiVersion, type ObjectMeta } from '@reeve/api';
import { changesNothing } from '@reeve/background';
import { isJsonObject, type Json } from '@reeve/json';
import type { Notice } from '@reeve/reporting';
import type { Outcome } from '@reeve/webhooks';

function metadataOf(object: Json | undefined): ObjectMeta {
  return isJsonObject(object) && isJsonObject(object.metadata) ? object.metadata : {};
}

/**
 * The resource whose report an outcome belongs in, and what will show that the operation was stored. `undefined` when
 * the operation stores nothing new.
 */
export function noticeOf({ input, blocked, mutated }: Outcome): Omit<Notice, 'at' | 'findings'> | undefined {
  const { resource, namespace, name, request } = input;
  const object = mutated ?? input.object;
  // What is sent to a subresource such as `scale` or `eviction` is not the resource.
  if (blocked || object.kind !== resource.kind) return undefined;
  const { uid, generateName, generation, labels } = metadataOf(object);
  const apiVersion = joinApiVersion(resource.group, resource.version);
  const subject = { apiVersion, kind: resource.kind, namespace: namespace || undefined, name };
  if (request?.operation === 'CREATE') {
    if (name === '') return generateName ? { subject, awaits: { generateName, labels } } : undefined;
    return { subject: mutated ? subject : { ...subject, uid }, awaits: {} };
  }
  const oldObject = isJsonObject(request?.oldObject) ? request.oldObject : undefined;
  if (request?.operation !== 'UPDATE' || changesNothing({ operation: 'UPDATE', object, oldObject })) return undefined;
  const old = metadataOf(oldObject);
  // Only a validating webhook sees the object as it will be stored.
  const marks = mutated ? {} : { generation, labels };
  return { subject: { ...subject, uid: old.uid }, awaits: { replacedVersion: old.resourceVersion, ...marks } };
}
