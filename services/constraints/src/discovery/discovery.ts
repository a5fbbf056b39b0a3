import { ADAPTERS, definitionName, planReadings, type Surroundings } from '@reeve/adapters';
import { describeObject, refOf } from '@reeve/api';
import type { PolicyRef } from '@reeve/engine';
import { canonicalJson, memberAt } from '@reeve/json';
import type { ApiResource } from '@reeve/kube';
import { startTicker } from '@reeve/machines';
import { policyToken } from '@reeve/requests';
import { keepTrying, messageOf, repeat, Wakeup, type Runtime } from '@reeve/runtime';
import * as z from 'zod';
import type { Replica } from '../replica.ts';
import { LiveClues } from './clues.ts';
import { Origins } from './origins.ts';
import { isForbidden, WatchedKinds, type WatchedKind } from './watched-kinds.ts';

export type DiscoverySources = Pick<
  Replica,
  'settings' | 'names' | 'kube' | 'watch' | 'index' | 'policies' | 'configuration'
>;

/** The API server's discovery follows a CRD a moment later, so a change is looked at again until the two agree. */
const FOLLOW_UPS_MS = [500, 1_000, 2_000, 4_000, 8_000, 16_000];
const SCAN_GAP_MS = 200;
const PERMISSION_POLL_MS = 5_000;

const problemOf = (error: unknown): string => (error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error));

/** Finds the kinds that hold constraints, and keeps their records in the index. */
export class ConstraintDiscovery {
  lastScanAt: Date | undefined;
  readonly #sources: DiscoverySources;
  readonly #runtime: Runtime;
  readonly #wakeup = new Wakeup();
  readonly #clues: LiveClues;
  readonly #origins: Origins;
  readonly #watched: WatchedKinds;
  /** The CRDs that have changed, each with how often it has been looked for since. */
  readonly #awaited = new Map<string, number>();
  #served: readonly ApiResource[] = [];
  #isDue = true;
  #followUp: NodeJS.Timeout | undefined;

  constructor(sources: DiscoverySources, runtime: Runtime) {
    const { settings, names, kube, watch, index, policies, configuration } = (this.#sources = sources);
    const { log, metrics, lifetime } = (this.#runtime = runtime);
    const { signal } = lifetime;
    const onListed = (): void => this.#wakeup.notify();
    const parseErrors = metrics.counter('adapter_parse_errors', 'Objects that could not be read as constraints', [
      'adapter',
    ]);
    for (const { name } of ADAPTERS) parseErrors.inc({ adapter: name }, 0);
    const origins = (this.#origins = new Origins(sources, signal, onListed));
    const surroundings: Surroundings = {
      names,
      istioRootNamespace: settings.istioRootNamespace,
      served: () => this.#served,
      configuration: () => configuration.current,
      storedPolicy: (object) => policies.get(policyToken(refOf(object) as PolicyRef)),
      bindingsOf: (policy) => origins.bindingsOf(policy),
    };
    this.#watched = new WatchedKinds({
      index,
      surroundings,
      origins,
      signal,
      onListed,
      onUnserved: () => this.#rescan(),
      requireAnswering: (group) => kube.discovery.requireAnswering(group),
      onParseError(source, { adapter }, error) {
        parseErrors.inc({ adapter: adapter.name });
        log.warn(
          { object: describeObject(source), problem: problemOf(error) },
          'an object cannot be read as a constraint',
        );
      },
    });
    this.#clues = new LiveClues(settings, watch, runtime, (definition) => {
      if (definition && this.lastScanAt) this.#awaited.set(definition, 0);
      this.#rescan();
    });
    origins.rebound.add((policy) => this.#reread('validatingadmissionpolicy', policy), signal);
    configuration.subscribe(() => this.#reread('kyverno'), signal);
  }

  /** By the name of their definition. */
  get kinds(): ReadonlyMap<string, WatchedKind> {
    return this.#watched.kinds;
  }

  /** Resolves once the index holds everything that can be read, and goes on until the service stops. */
  async start(): Promise<void> {
    const { lifetime, log } = this.#runtime;
    const { signal } = lifetime;
    let isComplete = false;
    this.#runtime.requireForReadiness('the constraints', () => isComplete);
    await this.#wakeup.until(() => this.#clues.synced && this.#origins.synced, signal);

    const onError = (error: unknown): void =>
      log.warn({ problem: messageOf(error) }, 'could not look for policy kinds');
    const durations = this.#runtime.metrics.histogram(
      'rescan_duration_seconds',
      'How long a scan for policy kinds took',
    );
    const scanWhenDue = async (): Promise<void> => {
      await this.#wakeup.until(() => this.#isDue, signal);
      this.#isDue = false;
      const stopTimer = durations.startTimer();
      await keepTrying(() => this.#scan(), { signal, onError });
      stopTimer();
    };
    const ticker = startTicker(this.#sources.settings.rescanInterval, () => this.#rescan());
    ticker.send({ type: 'CACHES_SYNCED' });
    lifetime.onEnd(() => ticker.send({ type: 'STOPPING' }));
    void repeat(scanWhenDue, SCAN_GAP_MS, { signal, onError });
    void repeat(this.#permissionCheck(), PERMISSION_POLL_MS, { signal, onError });

    await this.#wakeup.until(() => this.lastScanAt !== undefined && this.#watched.settled, signal);
    isComplete = true;
  }

  #rescan(): void {
    this.#isDue = true;
    this.#wakeup.notify();
  }

  #reread(adapter?: string, name?: string): void {
    for (const { feed } of this.kinds.values())
      if (!adapter || feed.reading.adapter.name === adapter) feed.reread(name);
  }

  async #scan(): Promise<void> {
    const { discovery } = this.#sources.kube;
    discovery.forget();
    const served = await discovery.select(() => true);
    const isChanged = JSON.stringify(served) !== JSON.stringify(this.#served);
    if (isChanged) {
      this.#served = served;
      this.#reread();
    }
    this.#watched.align(planReadings(this.#served, this.#clues.current()));
    this.lastScanAt = new Date();
    this.#followUpDefinitions();
    this.#wakeup.notify();
  }

  #followUpDefinitions(): void {
    const served = new Set(this.#served.map(definitionName));
    for (const [name, looks] of this.#awaited) {
      const agrees = looks > 0 && served.has(name) === this.#clues.isDefined(name);
      if (agrees || looks >= FOLLOW_UPS_MS.length) this.#awaited.delete(name);
      else this.#awaited.set(name, looks + 1);
    }
    clearTimeout(this.#followUp);
    if (this.#awaited.size === 0) return;
    this.#followUp = setTimeout(() => this.#rescan(), FOLLOW_UPS_MS[Math.min(...this.#awaited.values()) - 1]).unref();
  }

  /** While some kind is forbidden, one request says whether this process's rules have changed. */
  #permissionCheck(): () => Promise<void> {
    const { kube, names } = this.#sources;
    let last: string | undefined;
    return async () => {
      if (![...this.kinds.values()].some(isForbidden)) return;
      const review = { apiVersion: 'authorization.k8s.io/v1', kind: 'SelfSubjectRulesReview', metadata: {} };
      const { status } = await kube
        .within(this.#runtime.lifetime)
        .create({ ...review, spec: { namespace: names.namespace } });
      const rules = [memberAt(status, 'resourceRules') ?? []].flat().map(canonicalJson).sort().join();
      if (rules !== last) this.#rescan();
      last = rules;
    };
  }
}
