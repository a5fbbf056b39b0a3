import type { Bus } from '@reeve/bus';
import { LANES, RequestInspector, type Lane, type StreamState } from '@reeve/requests';
import { messageOf, repeat, type Runtime } from '@reeve/runtime';

const MEASURE_EVERY_MS = 5_000;

interface Reading {
  stream: StreamState;
  lanes: { lane: Lane; messages: number; ageMs: number }[];
}

async function read(inspector: RequestInspector): Promise<Reading> {
  const [stream, backlog] = await Promise.all([inspector.stream(), inspector.backlog()]);
  const lanes = LANES.map(async (lane) => {
    const oldest = await inspector.oldest(lane);
    if (oldest === undefined) return { lane, messages: 0, ageMs: 0 };
    const messages = backlog.reduce((sum, shard) => sum + shard[lane], 0);
    return { lane, messages, ageMs: Math.max(0, Date.now() - oldest) };
  });
  return { stream, lanes: await Promise.all(lanes) };
}

/**
 * Gauges of the whole stream, which no worker sees. The function that it returns measures until its signal aborts, so
 * that a scrape never waits for NATS. Without a reading the series are absent: a zero would scale the workers down.
 */
export function observeStream(bus: Bus, { log, metrics }: Runtime): (signal: AbortSignal) => Promise<void> {
  const inspector = new RequestInspector(bus);
  let reading: Reading | undefined;

  metrics.gauge('backlog', 'Messages in the stream. From the leader only', ['lane'], (gauge) =>
    reading?.lanes.forEach(({ lane, messages }) => gauge.set({ lane }, messages)),
  );
  metrics.gauge(
    'backlog_runnable',
    'Messages on the live and bulk lanes, for an autoscaler: more workers cure no failure. From the leader only',
    [],
    (gauge) => reading?.lanes.forEach(({ lane, messages }) => lane !== 'retry' && gauge.inc(messages)),
  );
  metrics.gauge(
    'oldest_request_age_seconds',
    "Age of the lane's oldest message, which each failure stores anew. From the leader only",
    ['lane'],
    (gauge) => reading?.lanes.forEach(({ lane, ageMs }) => gauge.set({ lane }, ageMs / 1000)),
  );
  metrics.gauge('stream_usage_ratio', 'How full the stream is, from 0 to 1. From the leader only', [], (gauge) => {
    if (reading) gauge.set(reading.stream.share);
  });
  metrics.gauge('shards', 'Shards of the stream. From the leader only', [], (gauge) => {
    if (reading) gauge.set(reading.stream.shards);
  });

  return async (signal) => {
    const onError = (error: unknown): void => {
      if (reading) log.warn({ problem: messageOf(error) }, 'cannot measure the backlog');
      reading = undefined;
    };
    await repeat(async () => (reading = await read(inspector)), MEASURE_EVERY_MS, { signal, onError });
    reading = undefined;
  };
}
