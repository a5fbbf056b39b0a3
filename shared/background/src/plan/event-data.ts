import { splitApiVersion, type KubeObject } from '@reeve/api';
import type { FieldPath, RequestFields, Rule, RuleInput } from '@reeve/engine';
import { isJsonObject, overlay, ownValue, setOwn, type Json, type JsonObject } from '@reeve/json';
import { RunError, type UpdateRequest } from '@reeve/requests';
import * as z from 'zod';
import type { PlanInput } from './plan.ts';

/** The parts of a value that `paths` lead to. A path that meets a list or a scalar takes all of it. */
export function project(value: JsonObject, paths: readonly FieldPath[]): JsonObject {
  if (paths.some((path) => path.length === 0)) return value;
  const parts: JsonObject = {};
  for (const key of new Set(paths.map(([first = '']) => first))) {
    const member: Json | undefined = ownValue(value, key);
    const deeper = paths.filter(([first]) => first === key).map((path) => path.slice(1));
    if (member !== undefined) setOwn(parts, key, isJsonObject(member) ? project(member, deeper) : member);
  }
  return parts;
}

export function requestPathsOf({ reads, matcher }: Rule): string[][] {
  const who = [...(matcher.readsUser ? ['userInfo'] : []), ...(matcher.readsRoles ? ['roles', 'clusterRoles'] : [])];
  return [['operation'], ...reads.request.map((path) => [...path]), ...who.map((field) => [field])];
}

/** What these rules read of the request. */
export function requestFieldsFor(rules: readonly Rule[], request: JsonObject): JsonObject {
  return project(request, rules.flatMap(requestPathsOf));
}

const fieldsSchema = z.looseObject({ operation: z.enum(['CREATE', 'UPDATE', 'DELETE', 'CONNECT']) });
const eventSchema = z.object({ object: z.looseObject({}), request: fieldsSchema });

/** `undefined` for the empty fields that stand for "no request". */
export function asRequestFields(data: JsonObject): RequestFields | undefined {
  return fieldsSchema.safeParse(data).success ? (data as RequestFields) : undefined;
}

/** An event request as its rules see it. `trigger` is the same object as it is now, if it still exists. */
export function eventInput(
  event: NonNullable<UpdateRequest['event']>,
  trigger: KubeObject | undefined,
  plural: string,
  input: PlanInput,
): RuleInput {
  const { request, policy } = input;
  const data = input.key.open(event.data);
  if (!eventSchema.safeParse(data).success)
    throw new RunError('the event has no "object" and "request"', { terminal: true });
  let object = data.object as JsonObject;
  for (const each of [object, (data.request as JsonObject).oldObject]) input.secrets.notice(each, request.trigger.kind);
  if (trigger && event.subresource === '' && request.cause !== 'DELETE') {
    // A policy that was edited since may read more than the event carries.
    if (policy?.uid !== request.policy.uid || policy?.generation !== request.policy.generation)
      object = overlay(trigger, object);
    // A new object has no version yet when it is admitted. An updated one has the version that it replaces.
    object = overlay({ metadata: { resourceVersion: trigger.metadata.resourceVersion } }, object);
  }
  const { apiVersion, kind, namespace = '', name } = request.trigger;
  const resource = { ...splitApiVersion(apiVersion), kind, plural, subresource: event.subresource };
  return { resource, namespace, name, object, request: data.request as RequestFields };
}
