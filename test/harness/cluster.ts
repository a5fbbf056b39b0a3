import { describeObject, refOf, type KubeObject, type ObjectRef } from '@reeve/api';
import type { JsonObject } from '@reeve/json';
import { collectionPath, type Query } from '@reeve/kube';
import { expect, vi } from 'vitest';
import { sumOf } from './metrics.ts';
import type { Stack } from './stack.ts';
import { inParallel } from './until.ts';

/** Repeats `check` until its assertions hold, and otherwise fails with the last of them. */
export function eventually<T>(check: () => T | Promise<T>, timeout = 60_000): Promise<T> {
  return vi.waitFor(check, { timeout, interval: 100 });
}

/** Resolves with the object once it exists and has these fields. */
export function untilPresent({ kube }: Stack, ref: ObjectRef, fields: object = {}): Promise<KubeObject> {
  return eventually(async () => {
    const object = await kube.get(ref);
    expect(object, describeObject(ref)).toMatchObject({ kind: ref.kind, ...fields });
    return object!;
  });
}

export function untilAbsent({ kube }: Stack, ref: ObjectRef): Promise<void> {
  return eventually(async () => expect(await kube.get(ref), describeObject(ref)).toBeUndefined());
}

export function createAll({ kube }: Stack, objects: KubeObject[]): Promise<void> {
  return inParallel(objects.length, 8, (index) => kube.create(objects[index]!));
}

export function patch({ kube }: Stack, object: KubeObject, fields: JsonObject): Promise<KubeObject> {
  return kube.mergePatch(refOf(object), fields);
}

/** Deletes whatever now has the object's name. */
export async function remove({ kube }: Pick<Stack, 'kube'>, object: KubeObject): Promise<void> {
  const { namespace, name } = object.metadata;
  await kube.delete({ ...object, metadata: { namespace, name } });
}

/** Creates an object, and resolves with the warnings that came with the answer. */
export async function createForWarnings({ kube }: Stack, body: KubeObject, query = ''): Promise<string[]> {
  const path = collectionPath(await kube.discovery.resolve(body), body.metadata.namespace) + query;
  return (await kube.transport.stream({ method: 'POST', path, body })).resume().headersDistinct.warning ?? [];
}

/** The objects that carry Kyverno's label for this policy. */
export function outputsOf({ kube }: Stack, policy: string, query: Query): Promise<KubeObject[]> {
  return kube.list({ ...query, selector: { matchLabels: { 'generate.kyverno.io/policy-name': policy } } });
}

export const namesOf = (objects: KubeObject[]): string[] => objects.map(({ metadata }) => metadata.name!).sort();

/** The API server's own count of writes to a resource such as `secrets`. Refused ones and those that change nothing count. */
export async function writesTo({ kube }: Pick<Stack, 'kube'>, resource: string): Promise<number> {
  const response = await kube.transport.stream({ method: 'GET', path: '/metrics', accept: 'text/plain' });
  const text = (await response.setEncoding('utf8').toArray()).join('');
  return ['POST', 'PUT', 'PATCH', 'APPLY', 'DELETE']
    .map((verb) => sumOf(text, 'apiserver_request_total', { resource, subresource: '', verb }))
    .reduce((sum, count) => sum + count);
}
