import { objectKey } from '@reeve/api';
import type { Failure, UpdateRequest } from './request.ts';

/** A request that fails for days goes on merging, and must not grow without end. */
const MAX_MERGED_IDS = 100;

function uniqueBy<T>(items: T[], keyOf: (item: T) => string): T[] {
  return [...new Map(items.map((item) => [keyOf(item), item])).values()];
}

/** Whether the request stands for someone's creation or update of the trigger, also after merging with others. */
export function coversEdit(request: UpdateRequest): boolean {
  return request.coversEdit ?? (request.cause === 'CREATE' || request.cause === 'UPDATE');
}

function mergePair(first: UpdateRequest, second: UpdateRequest): UpdateRequest {
  const [older, newer] = first.createdAt <= second.createdAt ? [first, second] : [second, first];
  const samePolicy = older.policy.uid === newer.policy.uid;
  const retired = [...(older.retired ?? []), ...(newer.retired ?? [])].sort((a, b) => +a.keep - +b.keep);
  const outputs = uniqueBy([...(older.outputs ?? []), ...(newer.outputs ?? [])], objectKey);
  const attempts = (failure: Failure | undefined): number => failure?.attempts ?? 0;
  const ids = new Set([...(older.merged ?? []), older.id, ...(newer.merged ?? [])]);
  ids.delete(newer.id);
  return {
    ...newer,
    merged: ids.size > 0 ? [...ids].slice(-MAX_MERGED_IDS) : undefined,
    // A tick skips a trigger that has one in the stream, so a failing request must go on showing that it has.
    cause: older.cause === 'tick' ? 'tick' : newer.cause,
    coversEdit: coversEdit(older) || coversEdit(newer) || undefined,
    policy: samePolicy && (older.policy.generation ?? 0) > (newer.policy.generation ?? 0) ? older.policy : newer.policy,
    rules: [...new Set([...older.rules, ...newer.rules])],
    outputs: outputs.length > 0 || (older.outputs && newer.outputs) ? outputs : undefined,
    listed: undefined,
    retired: retired.length > 0 ? uniqueBy(retired, ({ rule }) => rule) : undefined,
    failure: attempts(older.failure) > attempts(newer.failure) ? older.failure : newer.failure,
  };
}

/** One request that asks for all that these confirmed state requests of one policy and trigger ask for. */
export function mergeRequests(requests: readonly UpdateRequest[]): UpdateRequest {
  return requests.reduce(mergePair);
}
