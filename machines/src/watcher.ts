import { Collection, type KubeClient, type Query, type WatchSink } from '@reeve/kube';
import { messageOf, type Runtime } from '@reeve/runtime';
import { startWatch } from './watch.ts';

/** Watches a collection until the signal aborts. With `since`, it begins with the changes after that resourceVersion. */
export type Watcher = (
  query: Query,
  sink: WatchSink,
  span: { since?: string; signal: AbortSignal; onError?(error: unknown): void },
) => void;

/** Runs a service's watches, and logs and counts their troubles. */
export function createWatcher(kube: KubeClient, silenceMs: number, { log, metrics }: Runtime): Watcher {
  const errors = metrics.counter('watch_errors_total', 'Times that a watch broke or could not be opened', ['kind']);
  return (query, sink, span) => {
    if (span.signal.aborted) return;
    const collection = new Collection(kube, query, sink, span.since);
    let lastProblem: string | undefined;
    const onError = (error: unknown): void => {
      const problem = messageOf(error);
      errors.inc({ kind: collection.name });
      span.onError?.(error);
      const message = span.signal.aborted
        ? 'a watch broke, and is given up'
        : 'a watch broke, and will be opened again';
      if (problem !== lastProblem) log.warn({ kind: collection.name, problem }, message);
      lastProblem = problem;
    };
    const actor = startWatch(collection, { silenceMs, onError });
    span.signal.addEventListener('abort', () => actor.stop(), { once: true });
  };
}
