import { kindKey } from '@reeve/api';
import type { Bus } from '@reeve/bus';
import { newIdentity } from '@reeve/machines';
import {
  SCAN_REQUESTS,
  scanProgressSubject,
  scanRequestSchema,
  type ScanProgress,
  type ScanRequest,
} from '@reeve/reporting';
import { policyNameOf, Tally } from '@reeve/reports';
import { messageOf, pause, type Runtime } from '@reeve/runtime';
import type { Catalogue } from '../catalogue.ts';
import type { LiveCatalogue } from '../live-catalogue.ts';
import type { KindScan, ScanListener } from './kind-scan.ts';
import type { Scanner } from './scanner.ts';

export interface OnDemandOptions {
  bus: Pick<Bus, 'listen' | 'announce'>;
  scanner: Scanner;
  catalogue: LiveCatalogue;
  holds(uid: string): boolean;
  shards(): number[];
  /** Why no scan can be run, if none can. */
  refusal: string | undefined;
}

const PROGRESS_MS = 200;
const MAX_PROBLEMS = 10;
const MAX_REMEMBERED = 100;

function whyNotScanned(name: string, { scanned, stored }: Catalogue): string | undefined {
  if (scanned.some(({ policy }) => policyNameOf(policy) === name)) return undefined;
  const named = stored.find((policy) => policyNameOf(policy) === name);
  if (!named) return `there is no policy ${name} that scans run`;
  const scope = 'validate, image and MutatingPolicy rules, if they are reported and background is on';
  return `scans run no rule of ${named.ref.kind} ${name}: they run only ${scope}`;
}

/** One replica's part in one `reeve scan`. */
class RequestedScan {
  readonly progress: ScanProgress;
  readonly #request: ScanRequest;
  readonly #options: OnDemandOptions;
  readonly #tally = new Tally();
  #hasBegun = false;

  constructor(request: ScanRequest, replica: string, options: OnDemandOptions) {
    this.#request = request;
    this.#options = options;
    this.progress = { format: 1, replica, shards: [], resources: 0, done: 0, finished: false, problems: [], rows: [] };
  }

  /** Begins as soon as the scans follow the present policies, and finishes when every resource has been heard of. */
  advance(): void {
    const { scanner, catalogue } = this.#options;
    const isSettled = ({ sink, problem }: KindScan): boolean => sink.synced || problem !== undefined;
    if (!this.#hasBegun && catalogue.is(scanner.catalogue) && scanner.scans.every(isSettled)) this.#begin();
    // The resources of a shard that has moved count as done, with no findings.
    const held = this.#options.shards();
    this.progress.shards = this.progress.shards.filter((shard) => held.includes(shard));
    if (this.#hasBegun && this.progress.done === this.progress.resources)
      Object.assign(this.progress, { finished: true, rows: this.#tally.rows });
  }

  #begin(): void {
    const { scanner, catalogue, refusal } = this.#options;
    const { policy } = this.#request;
    this.#hasBegun = true;
    this.progress.shards = this.#options.shards();
    this.progress.refusal = refusal ?? (policy === undefined ? undefined : whyNotScanned(policy, catalogue.current));
    if (this.progress.refusal === undefined) for (const scan of scanner.scans) this.#schedule(scan);
  }

  #schedule(scan: KindScan): void {
    const { policy, namespace } = this.#request;
    if (namespace !== undefined && !scan.versions[0].namespaced) return;
    const isAskedFor = (place: string): boolean =>
      scan
        .planOf({ namespace: place })
        .steps.some((step) => policy === undefined || policyNameOf(step.policy) === policy);
    if (scan.problem !== undefined) {
      if (policy === undefined || isAskedFor(namespace ?? ''))
        this.#complain(`${kindKey(scan.query)}: ${scan.problem}`);
      return;
    }
    for (const sighting of scan.sink.entries.values()) {
      const isInScope = (namespace ?? sighting.namespace) === sighting.namespace && this.#options.holds(sighting.uid);
      if (!isInScope || !isAskedFor(sighting.namespace)) continue;
      this.progress.resources++;
      scan.schedule(sighting, true, this.#hear);
    }
  }

  readonly #hear: ScanListener = (outcome) => {
    this.progress.done++;
    if ('problem' in outcome) return this.#complain(outcome.problem);
    for (const finding of outcome.findings)
      if ((this.#request.policy ?? finding.policy) === finding.policy) this.#tally.count(finding);
  };

  #complain(problem: string): void {
    const { problems } = this.progress;
    if (problems.length < MAX_PROBLEMS && !problems.includes(problem)) problems.push(problem);
  }
}

/** Answers `reeve scan` for as long as the service runs. */
export function serveScanRequests(options: OnDemandOptions, { log, lifetime: { signal } }: Runtime): void {
  const replica = newIdentity();
  const seen: string[] = [];
  async function serve(text: string): Promise<void> {
    const request = scanRequestSchema.parse(JSON.parse(text));
    if (seen.includes(request.id)) return;
    if (seen.push(request.id) > MAX_REMEMBERED) seen.shift();
    const scan = new RequestedScan(request, replica, options);
    while (!signal.aborted) {
      scan.advance();
      options.bus.announce(scanProgressSubject(request.id), scan.progress);
      if (scan.progress.finished) return;
      await pause(PROGRESS_MS, signal);
    }
  }
  const onError = (error: unknown): void => log.warn({ problem: messageOf(error) }, 'ignoring a request to scan');
  void options.bus.listen(SCAN_REQUESTS, (text) => void serve(text).catch(onError), signal);
}
