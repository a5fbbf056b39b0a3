// What the page and the service say to each other. Times are milliseconds since the epoch, on the service's clock.

export const MAIN_STATES = ['Pending', 'Processing', 'Completed', 'Failed'] as const;
export type MainState = (typeof MAIN_STATES)[number];

/** A request that no worker has taken yet has no actor, and so no state of the machine. */
export const WAITING = 'Pending.waiting';

/** Where a move comes from when the request is new. */
export const ARRIVAL = 'new';

export const PAGE_SIZE = 50;
export const MAX_SEARCH_LENGTH = 400;

/** With more in the stream, requests that only wait get no row, as each row costs the service memory. */
export const MAX_LISTED_MESSAGES = 20_000;

/** Rates and latencies cover this long. */
export const WINDOW_MS = 5 * 60_000;

export const mainStateOf = (state: string): MainState | undefined => MAIN_STATES.find((main) => state.startsWith(main));
export const moveName = (from: string, to: string): string => `${from}>${to}`;

export interface Named {
  kind: string;
  namespace?: string;
  name: string;
}

export interface Trouble {
  error: string;
  attempts: number;
  nextAttempt: number;
}

/** All the work of one policy on one trigger, which is what one actor does. */
export interface RequestRow {
  /** As in `reeve requests`. */
  id: string;
  policy: Named;
  trigger: Named;
  /** Such as `Processing` or `Failed.parked`. */
  state: string;
  /** When it last changed state or, while it fails, when it first failed. Unknown for one that only waits. */
  at?: number;
  trouble?: Trouble;
}

export interface Step {
  at: number;
  state: string;
  cause: string;
  worker: string;
  outcome?: string;
  attempts?: number;
  error?: string;
  writes?: { action: string; rule: string; object: Named }[];
}

export interface RequestDetail extends RequestRow {
  /** The id that the logs carry. */
  logId?: string;
  shard?: number;
  /** Its messages in the stream, by lane. */
  messages: Record<string, number>;
  timeline: Step[];
  outputs: { rule: string; object: Named }[];
  mayRetry: boolean;
}

export interface Activity {
  /** Completions and failed attempts in equal spans of the window, oldest first. */
  completed: number[];
  failed: number[];
  /** From a request's creation to its completion. */
  latency?: { median: number; p95: number };
}

export interface PolicyFigures extends Activity {
  key: string;
  policy: Named;
  pending: number;
  backoff: number;
  parked: number;
  /** The error of one of its failing requests: the first in the list. */
  cause?: string;
}

/** A cleanup or deleting policy. */
export interface ScheduleRow {
  policy: Named;
  schedule: string;
  lastRun?: number;
  /** In the past until that run has finished. */
  nextRun?: number;
  /** Why it does not run: it is held, or it is wrong. */
  obstacle?: string;
}

/** Each of the two lists of results has at most this many rows. */
export const MAX_RESULT_ROWS = 200;

export interface ResultRow {
  /** A policy, or a namespace: empty for cluster-scoped resources. */
  name: string;
  summary: Record<'pass' | 'fail' | 'warn' | 'error' | 'skip', number>;
}

/** The results in PolicyReports, as they were at `at`. */
export interface ResultsView extends Record<'policies' | 'namespaces', { total: number; rows: ResultRow[] }> {
  at: number;
  /** Some namespaces' permissions are not known yet, and their results are left out meanwhile. */
  checking: boolean;
}

export interface Tick {
  tick: number;
  at: number;
  policies: number;
}

/** Only for those who may see every namespace. */
export interface ClusterView {
  workers: string[];
  /** Without `holder`, no live worker holds the shard. */
  shards: { holder?: string; backlog: Record<string, number> }[];
  leader?: string;
  ticks: Tick[];
  /** Messages that are not UpdateRequests. */
  unreadable: number;
}

/** What a page is looking at. */
export interface Focus {
  state?: string;
  policy?: string;
  namespace?: string;
  search?: string;
  page?: number;
  request?: string;
}

/** One line of the live feed: everything that the page shows. */
export interface Frame {
  now: number;
  user: string;
  /** Since when transitions have been heard. Nothing stores them. */
  listeningSince: number;
  /** Why what follows may be out of date. */
  problem?: string;
  /** Why writes are held: for every policy, and for each one whose requests the user may see. */
  holds: string[];
  /** Some namespaces' permissions are not known yet, and their requests are left out meanwhile. */
  checking: boolean;
  /** The stream is past `MAX_LISTED_MESSAGES`: requests that only wait are in no list or count but `cluster`'s. */
  abridged: boolean;
  /** By state and by main state, of the requests that pass every filter but the one on state. */
  counts: Record<string, number>;
  /** By `moveName`: moves in the window, and those since the last frame. */
  moves: Record<string, number>;
  newMoves: Record<string, number>;
  activity: Activity;
  policies: PolicyFigures[];
  schedules: ScheduleRow[];
  list: { total: number; page: number; rows: (RequestRow & { mayRetry: boolean })[] };
  detail?: RequestDetail;
  cluster?: ClusterView;
}

export interface ConstrainedNamespaces {
  namespaces: { namespace: string; criticalCount: number; warningCount: number; infoCount: number }[];
}

/** As much as the page shows of the constraints service's answers about one namespace. */
export interface NamespaceConstraints {
  detailLevel: string;
  constraints: {
    uid: string;
    name: string;
    source: { kind: string };
    severity: 'Critical' | 'Warning' | 'Info';
    effect: string;
    summary: string;
    affectedWorkloadCount: number;
  }[];
  denials: {
    /** As RFC 3339 has it. */
    at: string;
    operation: string;
    kind: string;
    name: string;
    owner?: string;
    causes: { constraint: string; message?: string }[];
  }[];
}

export type ConstraintsView = ConstrainedNamespaces | NamespaceConstraints;
