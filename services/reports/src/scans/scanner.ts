import { kindKey, type KindRef } from '@reeve/api';
import type { Configuration } from '@reeve/configuration';
import { hasStatus, type Discovery } from '@reeve/kube';
import type { Watcher } from '@reeve/machines';
import type { PolicyMeters } from '@reeve/policies';
import { scannableKinds } from '@reeve/reporting';
import { messageOf } from '@reeve/runtime';
import type { Catalogue } from '../catalogue.ts';
import { KindScan, type KindScanOptions } from './kind-scan.ts';
import { Plans } from './plans.ts';

export interface ScannerOptions extends KindScanOptions {
  discovery: Discovery;
  watch: Watcher;
  meters: Pick<PolicyMeters, 'of'>;
  /** The configuration, if its filters apply to scans. */
  filters(): Configuration | undefined;
  signal: AbortSignal;
}

type Versions = KindScan['versions'];

const namesOf = (versions: Versions): string => versions.map(({ apiVersion }) => apiVersion).join();

/** Each kind that a scanned rule names, in the versions in which rules name it. */
async function wantedKinds({ scanned }: Catalogue, discovery: Discovery): Promise<Map<string, Versions>> {
  const selectors = scanned.flatMap(({ rules }) => rules.flatMap(({ matcher }) => matcher.kinds));
  const distinct = [...new Map(selectors.map((selector) => [JSON.stringify(selector), selector]))].sort();
  const wanted = new Map<string, Versions>();
  for (const served of (await Promise.all(distinct.map(([, each]) => scannableKinds(discovery, each)))).flat()) {
    const versions = wanted.get(kindKey(served));
    if (!versions?.some(({ version }) => version === served.version))
      wanted.set(kindKey(served), versions ? [...versions, served] : [served]);
  }
  return wanted;
}

/** Runs a scan for each kind that some rule names. */
export class Scanner {
  readonly #options: ScannerOptions;
  readonly #running = new Map<string, { scan: KindScan; stop: AbortController }>();
  #served: ReadonlySet<string> = new Set();
  /** The catalogue that the scans follow. */
  catalogue: Catalogue | undefined;

  constructor(options: ScannerOptions) {
    this.#options = options;
  }

  get scans(): KindScan[] {
    return [...this.#running.values()].map(({ scan }) => scan);
  }

  /** Whether no scanned rule names the kind. That cannot be told of one that discovery lacks, as while its server is away. */
  isLeftOut(kind: KindRef): boolean {
    return this.#served.has(kindKey(kind)) && !this.#running.has(kindKey(kind));
  }

  /** The kind's scan, if it is keeping up with the kind. */
  covering(kind: KindRef): KindScan | undefined {
    const scan = this.#running.get(kindKey(kind))?.scan;
    return scan?.sink.synced && scan.problem === undefined ? scan : undefined;
  }

  /** Starts and stops scans, and schedules what a change of policy calls for. Calls must not overlap. */
  async align(catalogue: Catalogue): Promise<void> {
    const { discovery, meters } = this.#options;
    const wanted = await wantedKinds(catalogue, discovery);
    this.#served = new Set((await discovery.select(() => true)).map(kindKey));
    for (const [key, { scan, stop }] of this.#running) {
      const versions = wanted.get(key);
      if (versions && namesOf(versions) === namesOf(scan.versions)) continue;
      stop.abort();
      this.#running.delete(key);
    }
    for (const [key, versions] of wanted) {
      const running = this.#running.get(key);
      if (running && catalogue === this.catalogue) continue;
      const plans = new Plans(catalogue, versions, meters, this.#options.filters());
      if (running) running.scan.replan(plans);
      else this.#start(key, new KindScan(versions, plans, this.#options));
    }
    this.catalogue = catalogue;
  }

  /** Has every resource evaluated again, since what its rules look up may have changed. So may the kinds that a wildcard names. */
  rescan(): void {
    this.#options.discovery.forget();
    for (const scan of this.scans) for (const sighting of scan.sink.entries.values()) scan.schedule(sighting, true);
  }

  #start(key: string, scan: KindScan): void {
    const stop = new AbortController();
    const signal = AbortSignal.any([this.#options.signal, stop.signal]);
    const onError = (error: unknown): void => {
      const advice = hasStatus(error, 403) ? ' (reeve doctor gives a command that grants it)' : '';
      // After these the watch lists again, and a list that succeeds clears the problem.
      if (!scan.sink.synced || hasStatus(error, 403, 404)) scan.problem = messageOf(error) + advice;
    };
    this.#running.set(key, { scan, stop });
    this.#options.watch(scan.query, scan.sink, { signal, onError });
    void scan.run(signal);
  }
}
