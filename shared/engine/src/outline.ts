import { isJsonObject } from '@reeve/json';
import type { PolicyProblem } from './compiled-policy.ts';

const MAX_DEPTH = 100;

function isTooDeep(value: unknown, room = MAX_DEPTH): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return room === 0 || Object.values(value).some((member) => isTooDeep(member, room - 1));
}

/** What must be ruled out before a policy or exception is read at all, since schemas and compilers recurse. */
export function outlineProblem(raw: unknown): PolicyProblem | undefined {
  if (!isJsonObject(raw) || typeof raw.apiVersion !== 'string' || typeof raw.kind !== 'string') {
    return { path: '', message: 'expected an object with an apiVersion and a kind' };
  }
  return isTooDeep(raw) ? { path: 'spec', message: `it nests more than ${MAX_DEPTH} levels deep` } : undefined;
}
