import { isJsonObject, type Json, type JsonObject } from '@reeve/json';

export type UserInfo = { username?: string; uid?: string; groups?: string[]; extra?: Record<string, string[]> };
type GroupVersionKind = { group: string; version: string; kind: string };
type GroupVersionResource = { group: string; version: string; resource: string };

/** The `request` of an `admission.k8s.io/v1` AdmissionReview. */
export interface AdmissionRequest extends JsonObject {
  uid: string;
  kind: GroupVersionKind;
  resource: GroupVersionResource;
  subResource?: string;
  requestKind?: GroupVersionKind | null;
  requestResource?: GroupVersionResource | null;
  requestSubResource?: string;
  name?: string;
  namespace?: string;
  operation: 'CREATE' | 'UPDATE' | 'DELETE' | 'CONNECT';
  userInfo: UserInfo;
  object?: JsonObject | null;
  oldObject?: JsonObject | null;
  dryRun?: boolean;
  options?: JsonObject | null;
}

type Field = Json | undefined;

const OPERATIONS: readonly Field[] = ['CREATE', 'UPDATE', 'DELETE', 'CONNECT'];

function demand(holds: boolean, field: string, expected: string): asserts holds {
  if (!holds) throw new Error(`invalid AdmissionReview: ${field} must be ${expected}`);
}

function isText(value: Field): boolean {
  return typeof value === 'string';
}

function isTexts(value: Field): boolean {
  return Array.isArray(value) && value.every(isText);
}

function isAbsent(value: Field): value is null | undefined {
  return value === undefined || value === null;
}

function checkOptionalText(value: Field, field: string): void {
  demand(value === undefined || isText(value), field, 'a string');
}

function checkType(value: Field, field: string, name: 'kind' | 'resource'): void {
  const complete = isJsonObject(value) && isText(value.group) && isText(value.version) && isText(value[name]);
  demand(complete, field, name === 'kind' ? 'a group, version and kind' : 'a group, version and resource');
}

function checkUser(user: Field): void {
  demand(isJsonObject(user), 'request.userInfo', 'an object');
  const { username, uid, groups, extra } = user;
  checkOptionalText(username, 'request.userInfo.username');
  checkOptionalText(uid, 'request.userInfo.uid');
  demand(groups === undefined || isTexts(groups), 'request.userInfo.groups', 'a list of strings');
  const listsOnly = extra === undefined || (isJsonObject(extra) && Object.values(extra).every(isTexts));
  demand(listsOnly, 'request.userInfo.extra', 'an object of lists of strings');
}

function checkObject(value: Field, field: string, required: boolean): void {
  demand(isJsonObject(value) || (!required && isAbsent(value)), field, 'an object');
}

/**
 * Checks the `request` member of an AdmissionReview, and returns that same value. Throws an error that names the bad
 * field. It runs for every request, so it is written out: a schema library would copy what it checks.
 */
export function parseAdmissionRequest(value: unknown): AdmissionRequest {
  demand(isJsonObject(value), 'request', 'an object');
  demand(isText(value.uid) && value.uid !== '', 'request.uid', 'a string that is not empty');
  demand(OPERATIONS.includes(value.operation), 'request.operation', 'CREATE, UPDATE, DELETE or CONNECT');
  checkType(value.kind, 'request.kind', 'kind');
  checkType(value.resource, 'request.resource', 'resource');
  if (!isAbsent(value.requestKind)) checkType(value.requestKind, 'request.requestKind', 'kind');
  if (!isAbsent(value.requestResource)) checkType(value.requestResource, 'request.requestResource', 'resource');
  checkOptionalText(value.subResource, 'request.subResource');
  checkOptionalText(value.requestSubResource, 'request.requestSubResource');
  checkOptionalText(value.name, 'request.name');
  checkOptionalText(value.namespace, 'request.namespace');
  checkUser(value.userInfo);
  checkObject(value.object, 'request.object', value.operation === 'CREATE' || value.operation === 'UPDATE');
  checkObject(value.oldObject, 'request.oldObject', false);
  checkObject(value.options, 'request.options', false);
  demand(value.dryRun === undefined || typeof value.dryRun === 'boolean', 'request.dryRun', 'a boolean');
  return value as AdmissionRequest;
}
