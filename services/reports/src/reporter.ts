import type { KindRef } from '@reeve/api';
import type { Configuration, LiveConfiguration } from '@reeve/configuration';
import type { Rule } from '@reeve/engine';
import { EventRecorder } from '@reeve/events';
import { clusterImages } from '@reeve/images';
import { liveLookups } from '@reeve/lookups';
import { watchLookupSources, type Cluster } from '@reeve/machines';
import { OutboundClient } from '@reeve/outbound';
import type { PolicyMeters } from '@reeve/policies';
import type { Subject } from '@reeve/reports';
import { messageOf, pause, repeat, Slots, type Runtime } from '@reeve/runtime';
import type { LiveCatalogue } from './live-catalogue.ts';
import { Filing } from './notices/filing.ts';
import type { KnownReports } from './reports/known-reports.ts';
import { Pruner } from './reports/pruner.ts';
import { ReportWriter } from './reports/report-writer.ts';
import type { Presence } from './scans/kind-scan.ts';
import { namesKind } from './scans/plans.ts';
import { resourceScanner } from './scans/scan-resource.ts';
import { Scanner } from './scans/scanner.ts';
import type { Settings } from './settings.ts';

/** What a replica has loaded by the time that it reports. */
export interface Replica extends Cluster {
  settings: Settings;
  configuration: LiveConfiguration;
  catalogue: LiveCatalogue;
  known: KnownReports;
  meters: PolicyMeters;
  /** Whether this replica holds the shard of a resource. */
  holds: (uid: string) => boolean;
  /** Throws once its Lease has lapsed. */
  beforeWrite: () => void;
}

/** Policies that are applied together, and shards that are taken together, are scanned for together. */
const GATHER_MS = 100;
/** How soon a kind is noticed that is served later than the policy which names it was made. */
const DISCOVERY_PERIOD_MS = 5_000;

/** The three things that change reports: scans, the results of others, and pruning. */
export class Reporter {
  readonly writer: ReportWriter;
  readonly scanner: Scanner;
  readonly filing: Filing;
  readonly #pruner: Pruner;
  readonly #replica: Replica;
  readonly #runtime: Runtime;
  #hasNewShards = false;

  constructor(replica: Replica, runtime: Runtime) {
    this.#replica = replica;
    this.#runtime = runtime;
    const { settings, configuration, catalogue, known, holds, watch, meters } = replica;
    const { log, metrics } = runtime;
    const { signal } = runtime.lifetime;
    const kube = replica.kube.within({ beforeWrite: replica.beforeWrite });
    const { http } = new OutboundClient(settings);
    const images = clusterImages(replica, settings, runtime);
    const lookups = watchLookupSources({ kube: kube.withOwnBudget(), http, images, configuration }, watch, signal);
    const events = new EventRecorder(
      { kube: kube.withOwnBudget(), install: replica.names.install, configuration, settings },
      runtime,
    );
    const filters = (): Configuration | undefined => (settings.skipResourceFilters ? undefined : configuration.current);
    const isCovered = (kind: KindRef): boolean => this.scanner.covering(kind) !== undefined;
    const isLeftOut = (kind: KindRef): boolean => this.scanner.isLeftOut(kind);
    const isScannedBy = (rule: Rule, kind: KindRef): boolean =>
      this.scanner.covering(kind)?.versions.some((served) => namesKind(rule, served)) ?? false;

    const allowed = settings.allowedResults;
    const writer = (this.writer = new ReportWriter(
      { kube, known, catalogue, allowed, isCovered, lookups: () => liveLookups(lookups) },
      metrics,
    ));
    const scan = resourceScanner({ lookups, writer, known, events, filters }, metrics);
    const slots = new Slots(settings.scanConcurrency);
    this.scanner = new Scanner({
      kube,
      discovery: kube.discovery,
      watch,
      meters,
      filters,
      slots,
      holds,
      scan,
      log,
      signal,
    });
    this.filing = new Filing({ kube, catalogue, known, writer, isScannedBy, holds, log });
    const presenceOf = (subject: Subject): Presence | undefined => this.scanner.covering(subject)?.presenceOf(subject);
    this.#pruner = new Pruner({ known, writer, catalogue, isLeftOut, presenceOf, holds, log, signal });
    known.listener = {
      onSeen: (report) => this.#pruner.consider(report),
      onDisturbed: (subject) => this.scanner.covering(subject)?.rescan(subject),
    };
  }

  /** To be called when this replica has taken a shard. */
  tookShard(): void {
    this.#hasNewShards = true;
    this.#replica.catalogue.changed.notify();
  }

  /** Keeps the scans and the reports in step with the policies, until the service stops. */
  run(): Promise<void> {
    const { catalogue } = this.#replica;
    const { log, lifetime } = this.#runtime;
    const { signal } = lifetime;
    const onError = (error: unknown): void =>
      log.warn({ problem: messageOf(error) }, 'cannot tell which kinds to scan');
    const round = async (): Promise<void> => {
      await this.scanner.align(catalogue.current);
      if (this.#hasNewShards) for (const scan of this.scanner.scans) scan.replan();
      this.#hasNewShards = false;
      this.#pruner.considerAll();
      await this.#awaitNews(signal);
    };
    return repeat(round, GATHER_MS, { signal, onError });
  }

  async #awaitNews(signal: AbortSignal): Promise<void> {
    const { catalogue } = this.#replica;
    const over = new AbortController();
    const stop = (): void => over.abort();
    void pause(DISCOVERY_PERIOD_MS, over.signal).then(stop);
    signal.addEventListener('abort', stop);
    const hasNews = (): boolean => signal.aborted || this.#hasNewShards || !catalogue.is(this.scanner.catalogue);
    await catalogue.changed.until(hasNews, over.signal).catch(() => undefined);
    signal.removeEventListener('abort', stop);
    stop();
  }
}
