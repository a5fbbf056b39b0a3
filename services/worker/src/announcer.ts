import type { Written } from '@reeve/background';
import type { Bus } from '@reeve/bus';
import type { AnnouncedState, RequestContext } from '@reeve/machines';
import { TRANSITIONS_PREFIX, type Lane, type Transition, type UpdateRequest } from '@reeve/requests';
import type { Runtime } from '@reeve/runtime';

const MAX_ANNOUNCED_WRITES = 20;
/** Seconds, from a write that follows at once to one that waited out a backlog or a fault. */
const LATENCY_BUCKETS = [0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1_800];

export interface Announcer {
  wrote(key: string, request: UpdateRequest, written: Written): void;
  ran(lane: Lane, durationMs: number): void;
  entered(state: AnnouncedState, context: RequestContext, worker: string): void;
}

/** Tells what the actors do: on NATS, in the log, and in the metrics. */
export function createAnnouncer(bus: Bus, { log, metrics }: Runtime): Announcer {
  const writeCount = metrics.counter('background_writes_total', 'Writes that UpdateRequests made', ['action']);
  const completed = metrics.counter(
    'update_requests_completed_total',
    'UpdateRequests that ended, merged ones included',
    ['outcome'],
  );
  const failed = metrics.counter('update_request_failures_total', 'Attempts that failed, by what came next', ['state']);
  const unconfirmed = metrics.counter(
    'unconfirmed_events_total',
    'Event requests dropped because their operation never showed in the cluster',
  );
  const retries = metrics.counter('update_request_retries_total', 'Runs of requests that had failed before');
  const runTime = metrics.histogram('update_request_run_seconds', 'How long a run took, whether or not it failed', [
    'lane',
  ]);
  const latency = metrics.histogram(
    'update_request_latency_seconds',
    'From when a request was made until it completed, by the lane that it ended on',
    ['lane'],
    LATENCY_BUCKETS,
  );
  for (const state of ['backoff', 'parked']) failed.inc({ state }, 0);
  const writes = new Map<string, Written[]>();

  function takeWrites(key: string): Written[] | undefined {
    const taken = writes.get(key);
    writes.delete(key);
    return taken;
  }

  function detailsOf(
    state: AnnouncedState,
    { key, request, batch, outcome = 'done', failure }: RequestContext,
  ): Partial<Transition> {
    if (state === 'Completed') {
      completed.inc({ outcome }, batch.length);
      if (outcome === 'unconfirmed' && request.event) unconfirmed.inc();
      for (const { lane, request: each } of outcome === 'unconfirmed' ? [] : batch) {
        latency.observe({ lane }, Math.max(0, Date.now() - each.createdAt) / 1000);
      }
      // A write has had its line. Without one, only this says what became of work that was not mere routine.
      const newsworthy = outcome === 'unconfirmed' || (!writes.has(key) && batch.some(({ lane }) => lane !== 'bulk'));
      log[newsworthy ? 'info' : 'debug'](
        { id: request.id, merged: request.merged, request: key, triggerUid: request.trigger.uid, outcome },
        'completed',
      );
      return { outcome, writes: takeWrites(key) };
    }
    if (state === 'Processing' && request.failure) retries.inc();
    if (state === 'Released') takeWrites(key);
    if (!state.startsWith('Failed') || !failure) return { attempts: request.failure?.attempts };
    const details = {
      attempts: failure.attempts,
      error: failure.message,
      nextAttempt: new Date(failure.dueAt).toISOString(),
    };
    // An actor also starts in Failed, when a request that failed earlier is delivered.
    if (failure !== request.failure) {
      failed.inc({ state: failure.parked ? 'parked' : 'backoff' });
      log.warn(
        { id: request.id, merged: request.merged, request: key, ...details },
        failure.parked ? 'parked' : 'failed',
      );
    }
    return { ...details, writes: takeWrites(key) };
  }

  return {
    wrote(key, { id, merged }, written) {
      writeCount.inc({ action: written.action });
      log.info({ id, merged, request: key, ...written }, 'wrote');
      const earlier = writes.get(key) ?? [];
      if (earlier.length < MAX_ANNOUNCED_WRITES) writes.set(key, [...earlier, written]);
    },
    ran: (lane, durationMs) => runTime.observe({ lane }, durationMs / 1000),
    entered(state, context, worker) {
      const { id, policy, trigger, cause, createdAt } = context.request;
      const transition: Transition = {
        id,
        at: new Date().toISOString(),
        ageMs: Math.max(0, Date.now() - createdAt),
        state,
        policy,
        trigger,
        cause,
        worker,
        ...detailsOf(state, context),
      };
      bus.announce(`${TRANSITIONS_PREFIX}.${context.key}`, transition);
    },
  };
}
