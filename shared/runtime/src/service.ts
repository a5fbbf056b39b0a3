import { setFlagsFromString } from 'node:v8';
import pino, { type Logger } from 'pino';
import { Lifetime } from './lifetime.ts';
import { Metrics } from './metrics.ts';
import { createProbeServer, listen } from './probe-server.ts';
import { duration, integer, oneOf, text, type SettingSpecs, type SettingsOf } from './settings.ts';
import { keepTrying, messageOf } from './waiting.ts';

export const runtimeSettings = {
  listenHost: { ...text('address', 'Address to listen on; empty for every interface'), default: '' },
  httpPort: integer(8080, [0, 65_535], 'Port of /healthz, /readyz and /metrics'),
  logLevel: oneOf(['debug', 'info', 'warn', 'error'], 'info', 'Least level that is logged'),
  shutdownTimeout: duration('25s', 'How long a clean stop may take before the process gives up'),
} satisfies SettingSpecs;

export interface Runtime {
  log: Logger;
  metrics: Metrics;
  lifetime: Lifetime;
  /** The process is ready while every such check holds. */
  requireForReadiness(what: string, check: () => boolean): void;
}

export interface Service<TSpecs extends SettingSpecs = SettingSpecs> {
  name: string;
  settings: TSpecs;
  /** Resolves once the service runs. It may reject when the lifetime ends first. */
  start(settings: SettingsOf<TSpecs>, runtime: Runtime): Promise<void>;
}

/** Something that a service cannot start without. It is tried until it succeeds, and `/readyz` names it meanwhile. */
export async function prerequisite<T>(what: string, attempt: () => Promise<T>, runtime: Runtime): Promise<T> {
  let met = false;
  runtime.requireForReadiness(what, () => met);
  const onError = (error: unknown): void => runtime.log.warn({ problem: messageOf(error) }, `waiting for ${what}`);
  const value = await keepTrying(attempt, { signal: runtime.lifetime.signal, onError });
  met = true;
  return value;
}

export type ProcessSettings = SettingsOf<typeof runtimeSettings> & { metricPrefix: string };

/**
 * Runs services in this process until SIGINT or SIGTERM, and resolves with its exit code. The process is then left to
 * end by itself, so that a leaked timer or socket shows as a failure instead of being hidden.
 */
export async function runServices(services: Service[], settings: ProcessSettings): Promise<number> {
  // Left to itself, V8 lets the heap reach four times what is in use, and a scan or a fan-out makes the garbage to fill it.
  setFlagsFromString('--heap-growing-percent=50');
  const formatters = { level: (level: string) => ({ level }) };
  const log = pino(
    { level: settings.logLevel, base: null, formatters, timestamp: pino.stdTimeFunctions.isoTime },
    pino.destination({ sync: true }),
  );
  const lifetime = new Lifetime();
  const metrics = new Metrics(settings.metricPrefix);
  const checks: [string, () => boolean][] = [];
  let running = false;

  const stopping = new AbortController();
  const stopRequested = new Promise<void>((resolve) => stopping.signal.addEventListener('abort', () => resolve()));
  for (const name of ['SIGINT', 'SIGTERM']) process.on(name, () => stopping.abort());

  const unready = (): string[] => {
    if (stopping.signal.aborted) return ['nothing: it is stopping'];
    const missing = checks.filter(([, check]) => !check()).map(([what]) => what);
    return missing.length === 0 && !running ? ['start-up'] : missing;
  };

  async function start(): Promise<void> {
    await listen(createProbeServer(metrics, unready), { host: settings.listenHost, port: settings.httpPort }, lifetime);
    const requireForReadiness = (what: string, check: () => boolean): void => void checks.push([what, check]);
    await Promise.all(
      services.map((service) =>
        service.start(settings, { log: log.child({ service: service.name }), metrics, lifetime, requireForReadiness }),
      ),
    );
    running = true;
    log.info({ services: services.map(({ name }) => name) }, 'started');
  }

  let exitCode = 0;
  start().catch((error: unknown) => {
    if (stopping.signal.aborted) return;
    log.error({ err: error }, 'could not start');
    exitCode = 1;
    stopping.abort();
  });

  await stopRequested;
  setTimeout(() => {
    log.error({ open: process.getActiveResourcesInfo() }, 'did not stop in time');
    process.exit(1);
  }, settings.shutdownTimeout).unref();
  await lifetime.end();
  log.info('stopped');
  return exitCode;
}
