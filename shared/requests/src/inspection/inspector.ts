import { Bucket, WorkQueue, type Bus, type QueueUsage, type StoredMessage } from '@reeve/bus';
import { failureEntrySchema, type FailingRequest, type FailureEntry } from '../failure-entry.ts';
import { parseLayout, requireNoMove } from '../layout.ts';
import { FORMAT, LANES, parseRequest, type Lane, type UpdateRequest } from '../request.ts';
import { resultSchema, type RecordedOutput, type Result } from '../result.ts';
import {
  FAILURES_BUCKET,
  isRequestId,
  policyToken,
  requestId,
  RESULTS_BUCKET,
  shardOfId,
  splitSubject,
  STREAM,
  subjectFilter,
} from '../subjects.ts';
import { wakeMessage } from '../wake.ts';
import { measureBacklog, type Backlog } from './backlog.ts';
import {
  groupByKey,
  namespaceOfRequest,
  partiesOf,
  partiesOfKey,
  REQUEST_STATES,
  summarise,
  worstFirst,
  type Holding,
  type Parties,
  type RequestState,
  type RequestSummary,
} from './summary.ts';

export interface StreamState extends QueueUsage {
  shards: number;
}

export interface StoredRequest extends Omit<StoredMessage, 'text'> {
  /** As it is stored: what is sealed stays sealed. Absent when it cannot be read. */
  body?: UpdateRequest;
}

export interface RequestDetail extends Omit<RequestSummary, 'state'> {
  /** `completed` when nothing is left in the stream, and a synchronised result is on record. */
  state: RequestState | 'completed';
  /** Its oldest messages, up to a limit. */
  stored: StoredRequest[];
  failures: FailingRequest[];
  /** What its last synchronised run left in the cluster. Other runs record nothing. */
  outputs: (RecordedOutput & { rule: string })[];
}

const MAX_SHOWN_MESSAGES = 20;

const isFailing = (entry: FailureEntry): entry is FailingRequest => entry.state !== 'unreadable';
const filterOfKey = (key: string, lane = '*'): string => `reeve.ur.*.${lane}.${key}.*`;

function bodyOf(message: StoredMessage | undefined): UpdateRequest | undefined {
  try {
    return message && parseRequest(message.text);
  } catch {
    return undefined;
  }
}

function outputsOf(result: Result | undefined): RequestDetail['outputs'] {
  return result?.rules.flatMap(({ rule, outputs }) => outputs.map((each) => ({ ...each, rule }))) ?? [];
}

function mostTroubledFirst(a: RequestSummary, b: RequestSummary): number {
  return REQUEST_STATES.indexOf(a.state) - REQUEST_STATES.indexOf(b.state) || (a.key < b.key ? -1 : 1);
}

/**
 * An operator's view of the requests, for the console and the CLI. It creates nothing, takes the number of shards from
 * the stream, and reads messages without consuming them. Only `retry` and `drop` need more than the NATS user `reader`.
 */
export class RequestInspector {
  readonly failures: Bucket<FailureEntry>;
  readonly #queue: WorkQueue;
  readonly #results: Bucket<Result>;

  constructor(bus: Bus) {
    this.#queue = new WorkQueue(bus, { name: STREAM });
    this.failures = new Bucket(bus, {
      name: FAILURES_BUCKET,
      format: FORMAT,
      parse: (value) => failureEntrySchema.parse(value),
    });
    this.#results = new Bucket(bus, {
      name: RESULTS_BUCKET,
      format: FORMAT,
      parse: (value) => resultSchema.parse(value),
    });
  }

  /** Rejects with `IncompatibleStreamError` when the stream has a format that this release does not read. */
  async stream(): Promise<StreamState> {
    const usage = await this.#queue.usage();
    const layout = parseLayout(usage.description);
    requireNoMove(layout);
    return { ...usage, shards: layout.shards };
  }

  /** The synchronised results of one policy, by request key. */
  results(policy: Parties['policy']): Promise<Map<string, Result>> {
    return this.#results.entries(`${policyToken(policy)}.>`);
  }

  async backlog(): Promise<Backlog> {
    return measureBacklog(this.#queue, (await this.stream()).shards);
  }

  /** When the lane's oldest message was stored. Each failure stores a request anew. */
  async oldest(lane: Lane): Promise<number | undefined> {
    return (await this.#queue.next(subjectFilter({ lane })))?.storedAt;
  }

  /** Everything in the stream, from its subjects alone: parked requests first, then those in backoff. */
  async list(only: { policy?: Parties['policy']; lane?: Lane } = {}): Promise<RequestSummary[]> {
    await this.stream();
    const policy = only.policy && policyToken(only.policy);
    const subjects = await this.#queue.subjects(subjectFilter({ policy, lane: only.lane }));
    const failures = await this.failures.entries(policy && `${policy}.>`);
    const summaries: RequestSummary[] = [];
    for (const holding of groupByKey(subjects, [...failures.values()].filter(isFailing))) {
      const parties = partiesOfKey(holding.key) ?? (await this.#partiesFromBody(holding));
      if (!parties) continue;
      const summary = summarise(holding, parties);
      if (summary.lanes.every((lane) => LANES.includes(lane))) summaries.push(summary);
    }
    return summaries.sort(mostTroubledFirst);
  }

  /** How many messages each subject holds, for a caller that follows the failures itself. */
  subjects(lane?: Lane): Promise<Record<string, number>> {
    return this.#queue.subjects(subjectFilter({ lane }));
  }

  /** What the request's last synchronised run left in the cluster. */
  async outputs(key: string): Promise<RequestDetail['outputs']> {
    return outputsOf(await this.#results.get(key));
  }

  /** `name` is a request's id or its key. `undefined` when nothing of it is in the stream or on record. */
  async show(name: string): Promise<RequestDetail | undefined> {
    const key = await this.#keyOf(name);
    if (!key) return undefined;
    const [subjects, entries, results] = await Promise.all([
      this.#queue.subjects(filterOfKey(key)),
      this.failures.entries(`${key}.*`),
      this.#results.entries(key),
    ]);
    const result = results.get(key);
    const outputs = outputsOf(result);
    const [holding] = groupByKey(subjects, [...entries.values()].filter(isFailing));
    if (!holding) return result && { ...(await this.#completed(key, result)), outputs };
    const parties = partiesOfKey(key) ?? (await this.#partiesFromBody(holding));
    const stored: StoredRequest[] = [];
    for await (const message of this.#messages(filterOfKey(key))) {
      const { text: _text, ...position } = message;
      if (stored.push({ ...position, body: bodyOf(message) }) === MAX_SHOWN_MESSAGES) break;
    }
    return parties && { ...summarise(holding, parties), stored, failures: holding.failures.sort(worstFirst), outputs };
  }

  /** Makes what has failed of a request due now, and resolves with how many messages that was. */
  async retry(name: string): Promise<number> {
    const key = await this.#keyOf(name);
    if (!key) return 0;
    const { lastSequence } = await this.stream();
    let woken = 0;
    for await (const message of this.#messages(filterOfKey(key, 'retry'))) {
      if (message.sequence > lastSequence) break;
      if (bodyOf(message) && (await wakeMessage(this.#queue, message))) woken++;
    }
    return woken;
  }

  /**
   * Takes a request out of the stream, and resolves with how many messages that was. A run in progress goes on, but is
   * not tried again: either this loop meets the copy that its worker puts on the retry lane, or that worker finds the
   * original gone and withdraws the copy. A request that arrives meanwhile stays, unless it fails in time to be met.
   */
  async drop(name: string): Promise<number> {
    if (/^unreadable\.\d+$/.test(name)) return this.#dropUnreadable(name);
    const key = await this.#keyOf(name);
    if (!key) return 0;
    const { lastSequence } = await this.stream();
    let dropped = 0;
    for await (const { subject, sequence } of this.#messages(filterOfKey(key))) {
      if (sequence > lastSequence && splitSubject(subject).lane !== 'retry') continue;
      await this.#queue.remove(sequence);
      dropped++;
    }
    for (const [entryKey, { subject }] of await this.failures.entries(`${key}.*`)) {
      if (!(await this.#queue.next(subject))) await this.failures.delete(entryKey);
    }
    return dropped;
  }

  /** One of a newer format is still in the stream, and any other is only in the bucket. */
  async #dropUnreadable(key: string): Promise<number> {
    const entry = (await this.failures.entries(key)).get(key);
    if (entry?.state !== 'unreadable') return 0;
    const message = await this.#queue.next(entry.subject, entry.sequence);
    if (message?.sequence === entry.sequence && !bodyOf(message)) await this.#queue.remove(entry.sequence);
    await this.failures.delete(key);
    return 1;
  }

  async *#messages(filter: string): AsyncGenerator<StoredMessage> {
    for (let next = await this.#queue.next(filter); next; next = await this.#queue.next(filter, next.sequence + 1)) {
      yield next;
    }
  }

  /** A key goes into subjects, so one that holds a wildcard, or anything else that no key has, names nothing. */
  async #keyOf(name: string): Promise<string | undefined> {
    const { shards } = await this.stream();
    const isKey = (text: string): boolean => /^[-\w/=]{1,400}\.[-\w/=]{1,400}$/.test(text);
    if (!isRequestId(name)) return isKey(name) ? name : undefined;
    const matches = (key: string): boolean => requestId(key) === name && isKey(key);
    const subjects = Object.keys(await this.#queue.subjects(subjectFilter({ shard: shardOfId(name, shards) })));
    return subjects.map((each) => splitSubject(each).key).find(matches) ?? (await this.#results.keys()).find(matches);
  }

  async #partiesFromBody({ subjects: [first], failures: [failure] }: Holding): Promise<Parties | undefined> {
    const source = failure ?? (first && bodyOf(await this.#queue.next(first[0])));
    return source && partiesOf(source);
  }

  async #completed(key: string, result: Result): Promise<Omit<RequestDetail, 'outputs'>> {
    const id = requestId(key);
    const shard = shardOfId(id, (await this.stream()).shards);
    const nothing = { lanes: [], causes: [], messages: 0, stored: [], failures: [] };
    const namespace = namespaceOfRequest(result.trigger);
    return { id, key, ...partiesOf(result), namespace, state: 'completed', shard, ...nothing };
  }
}
