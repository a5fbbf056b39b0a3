import { describeObject, kindKey, type KubeObject } from '@reeve/api';
import type { Eventually } from '@reeve/engine';
import { Mirror, mirrorKey, type ApiResource, type KubeClient, type Query } from '@reeve/kube';
import type { Finding, Subject } from '@reeve/reports';
import { messageOf, pause, Wakeup, type Logger, type Slots } from '@reeve/runtime';
import { retryDelayMs } from '../backoff.ts';
import type { Plan, Plans } from './plans.ts';
import { contentHashOf, toSighting, type Sighting } from './sighting.ts';

/** Is told once what became of a resource. One that is gone, or another replica's, has no findings. */
export type ScanListener = (outcome: { findings: readonly Finding[] } | { problem: string }) => void;

/** What the watch shows of a resource. It is `replaced` when another has its name. */
export type Presence = 'present' | 'replaced' | 'missing';

export interface KindScanOptions {
  kube: Pick<KubeClient, 'get' | 'pages'>;
  slots: Slots;
  holds(uid: string): boolean;
  /** Evaluates the object and brings its report up to date. */
  scan(object: KubeObject, plan: Plan): Promise<{ findings: readonly Finding[]; unanswered: boolean }>;
  log: Pick<Logger, 'warn'>;
}

type Demand = { forced: boolean; listeners: ScanListener[] };
type Read = (sighting: Sighting) => Eventually<KubeObject | undefined>;

/** Changes that come this close together are scanned together. */
const GATHER_MS = 50;
/** Past this many resources, and past this share of them all, a list is cheaper than reading each. */
const LIST_THRESHOLD = { count: 20, share: 0.1 };
/** A larger page is still in use after two collections of the young heap, and so ends up as garbage in the old one. */
const PAGE_SIZE = 100;

/** Keeps the reports of one kind up to date. It watches metadata alone, and reads whole objects only to scan them. */
export class KindScan {
  readonly query: Query;
  readonly sink: Mirror<Sighting>;
  /** The first is the one that is listed. */
  readonly versions: readonly [ApiResource, ...ApiResource[]];
  /** Why the kind cannot be watched, while that lasts. */
  problem: string | undefined;
  readonly #options: KindScanOptions;
  readonly #wakeup = new Wakeup();
  readonly #failing = new Map<string, { failures: number; timer: NodeJS.Timeout }>();
  readonly #inHand = new Map<string, Promise<void>>();
  #plans: Plans;
  #due = new Map<string, Demand>();
  /** What the present round has yet to start. */
  #batch = new Map<string, Demand>();

  constructor(versions: KindScan['versions'], plans: Plans, options: KindScanOptions) {
    const [{ apiVersion, kind }] = versions;
    this.versions = versions;
    this.query = { apiVersion, kind, metadataOnly: true };
    this.#plans = plans;
    this.#options = options;
    this.sink = new Mirror({
      project: toSighting,
      onChange: (key, current) => (current ? this.schedule(current) : this.#failing.delete(key)),
      onListed: () => {
        this.problem = undefined;
        this.#wakeup.notify();
      },
    });
  }

  /** How many resources wait to be scanned. */
  get backlog(): number {
    return this.#due.size + this.#batch.size + this.#inHand.size;
  }

  /** How many wait for another try. */
  get failing(): number {
    return this.#failing.size;
  }

  planOf({ namespace }: Pick<Sighting, 'namespace'>): Plan {
    return this.#plans.in(namespace);
  }

  presenceOf(subject: Subject): Presence {
    const sighting = this.sink.get(subject);
    if (!sighting) return 'missing';
    return sighting.uid === subject.uid ? 'present' : 'replaced';
  }

  /** Schedules this replica's resources whose policies or exceptions are not those of their last evaluation. */
  replan(plans = this.#plans): void {
    this.#plans = plans;
    for (const [key, sighting] of this.sink.entries) {
      // It will meet the new plan when its turn comes.
      if (this.#batch.has(key)) continue;
      if (this.#isOwn(sighting) && sighting.basis !== this.planOf(sighting).basis) this.schedule(sighting);
    }
  }

  /** Unless `forced`, the resource is evaluated only if it or its plan has changed. Another replica's is passed over. */
  schedule(sighting: Sighting, forced = false, listener?: ScanListener): void {
    if (!this.#isOwn(sighting)) return listener?.({ findings: [] });
    const key = mirrorKey(sighting);
    const demand = this.#due.get(key) ?? { forced, listeners: [] };
    demand.forced ||= forced;
    if (listener) demand.listeners.push(listener);
    this.#due.set(key, demand);
    this.#wakeup.notify();
  }

  /** Has a resource evaluated again, whether or not it has changed. */
  rescan(ref: { namespace?: string; name: string }): void {
    const sighting = this.sink.get(ref);
    if (sighting) this.schedule(sighting, true);
  }

  /** Never rejects. */
  async run(signal: AbortSignal): Promise<void> {
    const hasWork = (): boolean => this.sink.synced && this.#due.size > 0;
    while (
      await this.#wakeup.until(hasWork, signal).then(
        () => !signal.aborted,
        () => false,
      )
    ) {
      await pause(GATHER_MS, signal);
      await this.#round(signal);
    }
    for (const { listeners } of this.#due.values()) for (const listener of listeners) listener({ findings: [] });
  }

  /** What happens to another replica's resource goes unseen, so its last evaluation here counts for nothing. */
  #isOwn(sighting: Sighting): boolean {
    const isOwn = this.#options.holds(sighting.uid);
    if (!isOwn) sighting.basis = undefined;
    return isOwn;
  }

  async #round(signal: AbortSignal): Promise<void> {
    const { kube } = this.#options;
    const { apiVersion, kind } = this.query;
    const batch = (this.#batch = this.#due);
    this.#due = new Map();
    if (batch.size > Math.max(LIST_THRESHOLD.count, this.sink.entries.size * LIST_THRESHOLD.share)) {
      try {
        for await (const { items } of kube.pages({ apiVersion, kind }, PAGE_SIZE)) {
          for (const object of items) await this.#start(mirrorKey(object.metadata), () => object, signal);
          if (batch.size === 0 || signal.aborted) break;
        }
      } catch (error) {
        this.#failBatch(error, signal);
      }
    }
    const read = ({ namespace, name }: Sighting): Promise<KubeObject | undefined> =>
      kube.get({ apiVersion, kind, namespace, name });
    for (const key of batch.keys()) await this.#start(key, read, signal);
  }

  /** Resolves once the resource has a slot, so that a slow one holds up no other, and a page at most is in memory. */
  async #start(key: string, read: Read, signal: AbortSignal): Promise<void> {
    const demand = this.#batch.get(key);
    if (!demand) return;
    const { slots } = this.#options;
    await new Promise<void>((resolve) => slots.request(demand, resolve));
    this.#batch.delete(key);
    const examined = (this.#inHand.get(key) ?? Promise.resolve())
      .then(() => (signal.aborted ? [] : this.#examine(key, demand, read, signal)))
      .then(
        (findings) => demand.listeners.forEach((listener) => listener({ findings })),
        (error: unknown) => this.#fail(key, demand, error, signal),
      )
      .finally(() => {
        if (this.#inHand.get(key) === examined) this.#inHand.delete(key);
        slots.release(demand);
      });
    this.#inHand.set(key, examined);
  }

  async #examine(key: string, { forced }: Demand, read: Read, signal: AbortSignal): Promise<readonly Finding[]> {
    const before = this.sink.entries.get(key);
    const object = before && (await read(before));
    const sighting = this.sink.entries.get(key);
    if (!object || !sighting) return [];
    // For a successor of the same name, the watch is about to bring a demand of its own.
    if (object.metadata.uid !== sighting.uid || !this.#isOwn(sighting)) return [];
    const plan = this.planOf(sighting);
    const hash = contentHashOf(object);
    if (!forced && sighting.hash === hash && sighting.basis === plan.basis) return [];
    Object.assign(sighting, { hash, basis: plan.basis });
    const { findings, unanswered } = await this.#options.scan(object, plan);
    if (unanswered) this.#retryLater(key, signal);
    else this.#failing.delete(key);
    return findings;
  }

  /** A list that fails is one problem, however many resources waited for it. */
  #failBatch(error: unknown, signal: AbortSignal): void {
    const [kind, problem] = [kindKey(this.query), messageOf(error)];
    const isNews = [...this.#batch.keys()].some((key) => !this.#failing.has(key));
    if (isNews && !signal.aborted)
      this.#options.log.warn({ kind, resources: this.#batch.size, problem }, 'could not list for a scan');
    for (const [key, { listeners }] of this.#batch) {
      for (const listener of listeners) listener({ problem: `${kind}: ${problem}` });
      this.#retryLater(key, signal);
    }
    this.#batch.clear();
  }

  #fail(key: string, { listeners }: Demand, error: unknown, signal: AbortSignal): void {
    const { namespace, name = key } = this.sink.entries.get(key) ?? {};
    const resource = describeObject({ kind: this.query.kind, namespace, name });
    const problem = messageOf(error);
    if (!this.#failing.has(key) && !signal.aborted) this.#options.log.warn({ resource, problem }, 'could not report');
    for (const listener of listeners) listener({ problem: `${resource}: ${problem}` });
    this.#retryLater(key, signal);
  }

  #retryLater(key: string, signal: AbortSignal): void {
    const { failures = 0, timer } = this.#failing.get(key) ?? {};
    clearTimeout(timer);
    if (signal.aborted) return;
    const retry = (): void => {
      const sighting = this.sink.entries.get(key);
      if (sighting && this.#isOwn(sighting)) this.schedule(sighting, true);
      else this.#failing.delete(key);
    };
    this.#failing.set(key, { failures: failures + 1, timer: setTimeout(retry, retryDelayMs(failures + 1)).unref() });
  }
}
