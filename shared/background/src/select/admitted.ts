import { randomUUID } from 'node:crypto';
import { joinApiVersion, type AdmissionRequest, type KubeObject, type ObjectMeta } from '@reeve/api';
import type { Candidate, CompiledPolicy, RequestFields, Rule, RuleInput, RuleResult } from '@reeve/engine';
import { isJsonObject, jsonEquals, type Json, type JsonObject } from '@reeve/json';
import { isBackgroundRule, isSynchronised, readsRequest } from '@reeve/policies';
import { FORMAT, type InstallKey, type UpdateRequest } from '@reeve/requests';
import { project, requestPathsOf } from '../plan/event-data.ts';
import { isInTickScope, type TickScope } from './existing.ts';
import type { Applicability, Screening } from './screening.ts';

export interface AdmissionContext extends TickScope {
  screening: Screening;
  key: InstallKey;
  backgroundUser: string;
  /** Hears of each rule that matches, and that an exception stops. */
  onExcused?: (result: RuleResult) => void;
}

export interface AdmittedWork {
  request: UpdateRequest;
  policy: CompiledPolicy;
  /** Whether the next tick would do this work anyway, so that losing the request only delays it. */
  recoverable: boolean;
}

interface Selection {
  /** The rules to run. */
  rules: Rule[];
  /** Whether outputs may have to go, which needs a request but names no rule. */
  cleansUp: boolean;
}

const metadataOf = (object: JsonObject | null | undefined): ObjectMeta =>
  isJsonObject(object?.metadata) ? object.metadata : {};

/** Such an update keeps its resourceVersion, so there is nothing to confirm: the cluster already is as it asks. */
export function changesNothing({
  operation,
  object,
  oldObject,
}: Pick<RequestFields, 'operation'> & { object?: Json; oldObject?: Json }): boolean {
  const comparable = (each: JsonObject): JsonObject => ({
    ...each,
    metadata: { ...metadataOf(each), managedFields: undefined },
  });
  return (
    operation === 'UPDATE' &&
    isJsonObject(object) &&
    isJsonObject(oldObject) &&
    jsonEquals(comparable(object), comparable(oldObject))
  );
}

function readsRequester(rule: Rule): boolean {
  return requestPathsOf(rule).some(([field = 'userInfo']) => ['userInfo', 'roles', 'clusterRoles'].includes(field));
}

/** `resource` is the request's kind, or for a subresource its parent's. */
export function admittedInput(review: AdmissionRequest, resource: RuleInput['resource']): RuleInput {
  const { object: admitted, ...request } = review;
  const object = (review.operation === 'DELETE' ? review.oldObject : admitted) ?? {};
  const namespace = resource.kind === 'Namespace' && resource.group === '' ? '' : (review.namespace ?? '');
  // The request has no name when the object has `generateName`, or is deleted with its collection.
  return {
    resource,
    namespace,
    name: review.name || (metadataOf(object).name ?? ''),
    object,
    request,
  };
}

async function select(
  { policy, rules }: Candidate,
  input: RuleInput,
  { screening, onExcused }: AdmissionContext,
): Promise<Record<'state' | 'event', Selection>> {
  const selections = {
    state: { rules: [], cleansUp: false } as Selection,
    event: { rules: [], cleansUp: false } as Selection,
  };
  const { operation, oldObject } = input.request as RequestFields;
  let preempted = false;
  for (const rule of rules) {
    const applies: Applicability = preempted ? 'no' : await screening.applies(policy, rule, input, onExcused);
    preempted ||= applies === 'yes' && policy.applyRules === 'One';
    const follows = isSynchronised(rule) && input.resource.subresource === '';
    const selection = selections[follows && operation !== 'DELETE' && !readsRequest(rule) ? 'state' : 'event'];
    if (applies !== 'no') {
      selection.rules.push(rule);
    } else if (follows && operation === 'DELETE') {
      selections.state.cleansUp ||= await screening.mayHaveOutputs(policy, rule, { ...input, request: undefined });
    } else if (
      follows &&
      isJsonObject(oldObject) &&
      (await screening.applies(policy, rule, { ...input, object: oldObject })) !== 'no'
    ) {
      // A rule that reads the request must be named, to learn from this one that it no longer applies.
      if (readsRequest(rule)) selection.rules.push(rule);
      else selection.cleansUp = true;
    }
  }
  return selections;
}

/** What an event request carries: as much of the object and the request as its rules, and their exceptions, can read. */
function eventOf({ policy, rules }: Candidate, input: RuleInput, context: AdmissionContext): UpdateRequest['event'] {
  const fields = input.request as RequestFields;
  const { kind, subresource } = input.resource;
  const whole = rules.some((rule) => context.screening.hasExceptions(policy, rule));
  // A synchronised rule reads the trigger live.
  const carried = rules.filter((rule) => !isSynchronised(rule) || subresource !== '' || fields.operation === 'DELETE');
  const objectPaths = whole ? [[]] : carried.flatMap(({ reads }) => reads.object);
  const paths = whole ? [[]] : rules.flatMap(requestPathsOf);
  const data = { object: project(input.object, objectPaths), request: project(fields, paths) };
  return { subresource, paths, data: context.key.wrap(data, kind === 'Secret') };
}

/** The requests that an admitted operation causes under one policy: at most one of each sort. */
export async function workFor(
  candidate: Candidate,
  input: RuleInput,
  context: AdmissionContext,
): Promise<AdmittedWork[]> {
  const { policy } = candidate;
  const fields = input.request as RequestFields;
  const own = isJsonObject(fields.userInfo) && fields.userInfo.username === context.backgroundUser;
  const isIdle = changesNothing({ ...fields, object: input.object });
  // An idle update may yet be refused. The object is as it says all the same, but its sender must gain nothing by it.
  const rules = candidate.rules.filter(
    (rule) => isBackgroundRule(rule) && !(own && rule.skipBackgroundRequests) && !(isIdle && readsRequester(rule)),
  );
  const { state, event } = await select({ policy, rules }, input, context);

  const { group, version, kind, subresource } = input.resource;
  const { operation: cause } = fields;
  // An eviction or a connection leaves no trace on the trigger.
  const confirmable = subresource === '' ? cause !== 'CONNECT' : cause === 'UPDATE';
  const apiVersion = joinApiVersion(group, version);
  const object: KubeObject = { apiVersion, kind, metadata: metadataOf(input.object) };
  const old = metadataOf(isJsonObject(fields.oldObject) ? fields.oldObject : undefined);
  const uid = confirmable ? (old.uid ?? object.metadata.uid) : undefined;
  const confirm = { replacedVersion: cause === 'UPDATE' ? old.resourceVersion : undefined };

  // A tick has no request, so it does not select a rule that applies only because of this one.
  const tickWouldRun = async (rule: Rule): Promise<boolean> =>
    subresource === '' &&
    cause !== 'DELETE' &&
    (await isInTickScope(policy, rule, { ...input, object }, context)) &&
    (!readsRequest(rule) ||
      (await context.screening.applies(policy, rule, { ...input, request: undefined })) === 'yes');

  const work = async (selection: Selection, data?: UpdateRequest['event']): Promise<AdmittedWork> => ({
    policy,
    recoverable: (await Promise.all(selection.rules.map(tickWouldRun))).every(Boolean),
    request: {
      format: FORMAT,
      id: randomUUID(),
      createdAt: Date.now(),
      // Applying a trigger again is no edit, and must not take a shared output from another trigger.
      cause: isIdle && !data ? 'sync' : cause,
      policy: { ...policy.ref, uid: policy.uid, generation: policy.generation },
      trigger: { apiVersion, kind, namespace: input.namespace || undefined, name: input.name, uid },
      rules: selection.rules.map(({ name }) => name),
      confirm: confirmable && !isIdle ? confirm : undefined,
      event: data,
    },
  });

  const works = state.rules.length > 0 || state.cleansUp ? [await work(state)] : [];
  if (event.rules.length > 0) works.push(await work(event, eventOf({ policy, rules: event.rules }, input, context)));
  return works;
}
