import type { PolicyRef } from '@reeve/engine';
import {
  policyToken,
  subjectFilter,
  transitionSchema,
  TRANSITIONS_PREFIX,
  type FailingRequest,
  type FailureEntry,
  type Lane,
  type Transition,
} from '@reeve/requests';
import type { Stack } from './stack.ts';
import { until } from './until.ts';

/** A bare name is a ClusterPolicy's. */
type Policy = string | PolicyRef;

const tokenOf = (policy: Policy): string =>
  policyToken(typeof policy === 'string' ? { kind: 'ClusterPolicy', name: policy } : policy);

/** The subjects of a policy's requests. */
export const requestsOf = (policy: Policy, lane?: Lane): string => subjectFilter({ policy: tokenOf(policy), lane });

/** Resolves once the stream holds no request of the policy. */
export async function untilDrained(stack: Stack, policy: Policy, timeoutMs = 60_000): Promise<void> {
  await until(
    `the requests of ${tokenOf(policy)} to end`,
    async () => !(await stack.backlog(requestsOf(policy))),
    timeoutMs,
  );
}

/** Resolves once `count` ticks have begun and the one after them is due. */
export async function ticksPass(stack: Stack, count: number): Promise<void> {
  const ticks = () => stack.metric('reconciler', 'ticks_total');
  const before = await ticks();
  await until(`${count} ticks`, async () => (await ticks()) > before + count, 120_000);
}

/** A list that grows by each message published on `subject` from now on. It takes nothing out of a stream. */
export async function overhear<T>(stack: Stack, subject: string, read: (text: string, subject: string) => T) {
  const { connection } = stack.bus.session();
  const heard: T[] = [];
  connection.subscribe(subject, { callback: (_, message) => heard.push(read(message.string(), message.subject)) });
  await connection.flush();
  return heard;
}

/** The subject of each request that is published for the policy from now on. */
export function overhearRequests(stack: Stack, policy: Policy): Promise<string[]> {
  return overhear(stack, requestsOf(policy), (_, subject) => subject);
}

export function overhearTransitions(stack: Stack, policy: Policy): Promise<Transition[]> {
  const subject = `${TRANSITIONS_PREFIX}.${tokenOf(policy)}.>`;
  return overhear(stack, subject, (text) => transitionSchema.parse(JSON.parse(text)));
}

export const completed = (transitions: Transition[]): Transition[] =>
  transitions.filter(({ state }) => state === 'Completed');

/** The entries of the bucket `reeve-failures` whose keys begin with the token `first`. */
export async function failureEntries(stack: Stack, first: string): Promise<FailureEntry[]> {
  const prefix = '$KV.reeve-failures.';
  const { manager } = stack.bus.session();
  const { state } = await manager.streams.info('KV_reeve-failures', { subjects_filter: `${prefix}${first}.>` });
  const keys = Object.keys(state.subjects ?? {}).map((subject) => subject.slice(prefix.length));
  return (await Promise.all(keys.map((key) => stack.store.failures.get(key)))).flatMap((entry) => entry ?? []);
}

export function failuresOf(stack: Stack, policy: Policy): Promise<FailingRequest[]> {
  return failureEntries(stack, tokenOf(policy)) as Promise<FailingRequest[]>;
}
