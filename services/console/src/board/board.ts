import type { Bus } from '@reeve/bus';
import type { InstallNames } from '@reeve/install';
import { holderOf, LEASE, Mirror } from '@reeve/kube';
import type { Watcher } from '@reeve/machines';
import { LiveHolds, type Hold } from '@reeve/policies';
import { parseTransition, requestKey, TICK_SUBJECT, TRANSITIONS_PREFIX, type RequestInspector } from '@reeve/requests';
import { pause, type Runtime } from '@reeve/runtime';
import * as z from 'zod';
import type { ClusterView, ScheduleRow, Tick } from '../protocol.ts';
import { Backlog } from './backlog.ts';
import { FailureList } from './failure-list.ts';
import { Journal, type Move } from './journal.ts';
import { rowsOf, type Row } from './rows.ts';
import { Schedules } from './schedules.ts';
import { UnreadTransitions } from './unread-transitions.ts';

/** Everything that the console knows, for every namespace. It leaves the process only through `visibleTo`. */
export interface Picture {
  rows: readonly Row[];
  moves: readonly Move[];
  cluster: ClusterView;
  holds: readonly Hold[];
  schedules: ScheduleRow[];
  listeningSince: number;
  abridged: boolean;
  problem: string | undefined;
}

export interface BoardOptions {
  bus: Bus;
  inspector: RequestInspector;
  watch: Watcher;
  names: InstallNames;
}

const KEPT_TICKS = 20;
const TRIM_EVERY_MS = 2_000;
/** Viewers who ask within this long share one picture. */
const PICTURE_LIFE_MS = 250;
/** A slow listing is not waited for: the next picture has it. */
const LISTING_PATIENCE_MS = 1_000;

const tickSchema = z.object({ tick: z.int(), at: z.iso.datetime().transform(Date.parse), policies: z.int() });

function parseTick(text: string): Tick | undefined {
  try {
    return tickSchema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

/** Follows the stream, the failures, the announcements and the Leases. */
export class Board {
  readonly #names: InstallNames;
  readonly #backlog: Backlog;
  readonly #holds: LiveHolds;
  readonly #schedules: Schedules;
  readonly #signal: AbortSignal;
  readonly #journal = new Journal();
  readonly #unread = new UnreadTransitions();
  readonly #failures = new FailureList();
  readonly #holders = new Mirror<string>({ project: (lease) => holderOf(lease) ?? '' });
  readonly #listeningSince = Date.now();
  #ticks: Tick[] = [];
  #shared: { picture: Picture; at: number } | undefined;

  constructor({ bus, inspector, watch, names }: BoardOptions, runtime: Runtime) {
    const signal = (this.#signal = runtime.lifetime.signal);
    this.#names = names;
    this.#backlog = new Backlog(inspector);
    void inspector.failures.follow(this.#failures, signal);
    void bus.listen(`${TRANSITIONS_PREFIX}.>`, (text) => this.#unread.add(text, Date.now()), signal);
    void bus.listen(TICK_SUBJECT, (text) => this.#onTick(text), signal);
    watch({ ...LEASE, namespace: names.namespace }, this.#holders, { signal });
    this.#schedules = new Schedules(watch, names, signal);
    this.#holds = new LiveHolds('background', names);
    for (const { query, sink } of this.#holds.sources) watch(query, sink, { signal });
    runtime.requireForReadiness('the Leases and the pauses', () => this.#holders.synced && this.#holds.synced);
    const trimming = setInterval(() => {
      this.#journal.trim(Date.now());
      this.#shared = undefined;
    }, TRIM_EVERY_MS);
    runtime.lifetime.onEnd(() => clearInterval(trimming));
  }

  async picture(): Promise<Picture> {
    await Promise.race([this.#backlog.refresh(), pause(LISTING_PATIENCE_MS, this.#signal)]);
    if (!this.#shared || this.#shared.at + PICTURE_LIFE_MS < performance.now()) {
      this.#shared = { picture: this.#draw(), at: performance.now() };
    }
    return this.#shared.picture;
  }

  #draw(): Picture {
    for (const { text, at } of this.#unread.take()) this.#onTransition(text, at);
    this.#journal.trim(Date.now());
    const { namespace, leases } = this.#names;
    const holder = (name: string): string | undefined => this.#holders.get({ namespace, name }) || undefined;
    const isAlive = (worker: string): boolean => holder(leases.worker(worker)) === worker;
    const { listing, shards, problem } = this.#backlog;
    const { failing, unreadable, listed } = this.#failures;
    return {
      rows: rowsOf({ listing, failing, histories: this.#journal.histories, isAlive }),
      moves: this.#journal.moves,
      cluster: {
        workers: [...new Set(this.#holders.entries.values())].filter(isAlive).sort(),
        shards: shards.map((backlog, shard) => {
          const named = holder(leases.shard(shard));
          return { backlog, holder: named && isAlive(named) ? named : undefined };
        }),
        leader: holder(leases.reconciler),
        ticks: this.#ticks,
        unreadable: unreadable.size,
      },
      holds: this.#holds.current,
      schedules: this.#schedules.rows(),
      listeningSince: this.#listeningSince,
      abridged: listing.abridged,
      problem: problem ?? (listed && listing.at > 0 ? undefined : 'the stream and its failures are still being read'),
    };
  }

  #onTransition(text: string, at: number): void {
    const transition = parseTransition(text);
    if (transition) this.#journal.record(transition, at, this.#failures.failing.has(requestKey(transition)));
  }

  #onTick(text: string): void {
    const tick = parseTick(text);
    if (tick) this.#ticks = [tick, ...this.#ticks].slice(0, KEPT_TICKS);
  }
}
