import { createHash } from 'node:crypto';
import { kindKey, type ObjectRef } from '@reeve/api';
import type { PolicyRef } from '@reeve/engine';
import { POLICY_PREFIXES } from './policy-prefixes.ts';
import { LANES, type Lane, type UpdateRequest } from './request.ts';

export const STREAM = 'REEVE_UR';
export const FAILURES_BUCKET = 'reeve-failures';
export const RESULTS_BUCKET = 'reeve-results';
export const REQUEST_SUBJECTS = 'reeve.ur.>';
export const TICK_SUBJECT = 'reeve.tick';
export const TRANSITIONS_PREFIX = 'reeve.transitions';

const MAX_TOKEN_LENGTH = 400;
const NEEDS_ESCAPE = /[^-a-zA-Z0-9]/;

const escape = (char: string): string => (char === '.' ? '_' : Buffer.from(char).toString('hex').replace(/../g, '=$&'));

/**
 * Joins names into one token that is legal both in a subject and in a bucket's key. A dot becomes `_`, and any other
 * byte but letters, digits and `-` becomes `=` and two hex digits, so different names never give the same token.
 */
function token(...names: (string | undefined)[]): string {
  let text: string | undefined;
  for (const name of names) {
    if (name === undefined) continue;
    const legal = NEEDS_ESCAPE.test(name) ? name.replace(/[^-a-zA-Z0-9]/gu, escape) : name;
    text = text === undefined ? legal : `${text}/${legal}`;
  }
  text ??= '';
  if (text.length <= MAX_TOKEN_LENGTH) return text;
  return `${text.slice(0, MAX_TOKEN_LENGTH - 66)}==${createHash('sha256').update(text).digest('hex')}`;
}

/** The names that a token joins. `undefined` for one that was cut short and hashed, or that Reeve did not make. */
export function namesOfToken(text: string): string[] | undefined {
  if (!/^(?:[-\w/]|=[0-9a-f]{2})+$/.test(text)) return undefined;
  const unescape = (bytes: string): string => Buffer.from(bytes.replaceAll('=', ''), 'hex').toString();
  return text.split('/').map((name) => name.replaceAll('_', '.').replace(/(?:=..)+/g, unescape));
}

/** `PREFIX/NAME`, or `PREFIX/NAMESPACE/NAME`. Also the policy's key in the reconciler's queue. */
export function policyToken({ kind, namespace, name }: PolicyRef): string {
  return token(POLICY_PREFIXES[kind], namespace, name);
}

/** Has no UID and no version, so that a re-created trigger meets its predecessor's clean-up. */
export function triggerToken(trigger: ObjectRef): string {
  return token(kindKey(trigger), trigger.namespace, trigger.name);
}

/** `POLICY.TRIGGER`: at most one actor runs for each. */
export function requestKey({ policy, trigger }: { policy: PolicyRef; trigger: ObjectRef }): string {
  return `${policyToken(policy)}.${triggerToken(trigger)}`;
}

/** The first four bytes of the key's SHA-256. Stored subjects depend on it, so it must never change. */
export function shardOf(key: string, shards: number): number {
  return createHash('sha256').update(key).digest().readUInt32BE() % shards;
}

/**
 * Names the work of one policy on one trigger, through every retry and merge, on any installation. It is the start of
 * the digest that `shardOf` reads, so it tells which shard to search.
 */
export function requestId(key: string): string {
  return createHash('sha256').update(key).digest('hex').slice(0, 12);
}

export const isRequestId = (text: string): boolean => /^[0-9a-f]{12}$/.test(text);

export const shardOfId = (id: string, shards: number): number => parseInt(id.slice(0, 8), 16) % shards;

export function subjectOf(request: UpdateRequest, lane: Lane, shards: number): string {
  const key = requestKey(request);
  return `reeve.ur.${shardOf(key, shards)}.${lane}.${key}.${request.cause}`;
}

/** Where a request's subject lies under another shard count. A subject that is not a request's stays as it is. */
export function reshardedSubject(subject: string, shards: number): string {
  const { shard, lane, key, cause } = splitSubject(subject);
  const isRequest = /^\d+$/.test(shard) && LANES.some((each) => each === lane) && subject.split('.').length === 7;
  return isRequest ? `reeve.ur.${shardOf(key, shards)}.${lane}.${key}.${cause}` : subject;
}

export function subjectFilter(parts: { shard?: number; lane?: Lane; policy?: string }): string {
  return `reeve.ur.${parts.shard ?? '*'}.${parts.lane ?? '*'}.${parts.policy ? `${parts.policy}.` : ''}>`;
}

/** The parts as text, unchecked: anyone with credentials can publish any subject. */
export function splitSubject(subject: string): {
  shard: string;
  lane: string;
  policy: string;
  key: string;
  cause: string;
} {
  const [, , shard = '', lane = '', policy = '', trigger = '', cause = ''] = subject.split('.');
  return { shard, lane, policy, key: `${policy}.${trigger}`, cause };
}
