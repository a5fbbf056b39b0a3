import { splitApiVersion } from '@reeve/api';
import { isJsonObject, type Json, type JsonObject } from '@reeve/json';
import type { Frame } from '../evaluation/frame.ts';
import type { RuleInput } from '../rule.ts';
import { imagesOf } from './images.ts';

/** With no request, the operation is empty: policies write `request.operation || 'BACKGROUND'`. */
const NO_REQUEST: JsonObject = { operation: '' };
const SERVICE_ACCOUNT = /^system:serviceaccount:([^:]*):([^:]*)/;

export function isNamespaceKind({ group, kind }: RuleInput['resource']): boolean {
  return group === '' && kind === 'Namespace';
}

/** A subresource is reviewed as a kind of its own, such as Scale or PodExecOptions. */
function reviewedKind({ resource, object }: RuleInput): JsonObject {
  const { group, version, kind, subresource } = resource;
  if (subresource === '' || typeof object.apiVersion !== 'string') return { group, version, kind };
  return { ...splitApiVersion(object.apiVersion), kind: object.kind };
}

function buildRequest(input: RuleInput): JsonObject {
  const fields = input.request ?? NO_REQUEST;
  // Several times as fast as a literal that adds members after a spread.
  return Object.assign({}, fields, {
    name: input.name,
    // The API server reviews a Namespace as lying in itself.
    namespace: isNamespaceKind(input.resource) ? input.name : input.namespace,
    kind: reviewedKind(input),
    userInfo: fields.userInfo ?? {},
    object: input.object,
    oldObject: fields.operation === 'DELETE' ? input.object : (fields.oldObject ?? null),
  });
}

const requests = new WeakMap<RuleInput, JsonObject>();

/** Every rule that looks at one input shares it. */
function requestOf(input: RuleInput): JsonObject {
  let request = requests.get(input);
  if (!request) requests.set(input, (request = buildRequest(input)));
  return request;
}

function serviceAccountOf({ request }: RuleInput): string[] {
  const username = isJsonObject(request?.userInfo) ? request.userInfo.username : undefined;
  return typeof username === 'string' ? (SERVICE_ACCOUNT.exec(username) ?? []) : [];
}

/** The variables that every rule has. `reads.ts` knows which parts of the input each one is made from. */
export const BUILT_INS = new Map<string, (input: RuleInput, frame: Frame) => Json | undefined>([
  ['request', requestOf],
  ['images', ({ resource, object }, { settings }) => imagesOf(resource.kind, object, settings)],
  ['serviceAccountNamespace', (input) => serviceAccountOf(input)[1] ?? ''],
  ['serviceAccountName', (input) => serviceAccountOf(input)[2] ?? ''],
]);
