import { pause } from '@reeve/runtime';
import { configMap } from '../harness/objects.ts';
import { until } from '../harness/until.ts';
import { Dice } from './dice.ts';
import {
  NAMESPACE,
  SOURCES_NAMESPACE,
  SYNCHRONISED_SORTS,
  TTL_SECONDS,
  type Operation,
  type Sort,
} from './evidence.ts';
import { POLICY_PATHS } from './observe.ts';
import { GUARDED_SORTS, synchronisedPolicy, TARGETS } from './policies.ts';
import { configMapsIn, type UserClient } from './user-client.ts';

const USERS = 6;
/** For each user, so that each object sees many changes. */
const OBJECTS_IN_PLAY = 16;
const THINKING_MS = [0, 1_500] as const;
const SORTS = { sync: 4, 'sync-cel': 4, clone: 2, once: 3, 'once-cel': 3, patch: 3, doomed: 1, keeper: 1 };
const TTLS: Partial<Record<Sort, string>> = { doomed: `${TTL_SECONDS}s`, keeper: '1d' };

interface Owned {
  name: string;
  sort: Sort;
  state: 'absent' | 'labelled' | 'unlabelled';
}

export interface Workplace {
  seed: number;
  client: UserClient;
  journal: Operation[];
  /** Whether users delete each trigger in the end, so that the cluster stops growing. */
  tidy: boolean;
}

type Verb = Operation['verb'];

const STATE_AFTER: Partial<Record<Verb, Owned['state']>> = {
  create: 'labelled',
  relabel: 'labelled',
  unlabel: 'unlabelled',
  delete: 'absent',
};

/** An error in storage, or a broken connection, leaves open whether the write took place. */
async function outcomeOf(sent: ReturnType<UserClient['send']>): Promise<Pick<Operation, 'outcome' | 'warned' | 'uid'>> {
  try {
    const { status, body, warned } = await sent;
    const refused = status < 500 || body.includes('webhook');
    return {
      outcome: status < 300 ? 'stored' : refused ? 'refused' : 'unknown',
      warned,
      uid: /"uid":"([^"]+)"/.exec(body)?.[1],
    };
  } catch (error) {
    return { outcome: (error as NodeJS.ErrnoException).code === 'ECONNREFUSED' ? 'refused' : 'unknown', warned: false };
  }
}

/** Someone who works on objects of their own, one request at a time, and notes what became of each. */
class User {
  readonly #id: number;
  readonly #dice: Dice;
  readonly #client: UserClient;
  readonly #journal: Operation[];
  readonly #tidy: boolean;
  #owned: Owned[] = [];
  #count = 0;

  constructor(id: number, { seed, client, journal, tidy }: Workplace) {
    this.#id = id;
    this.#dice = new Dice(`${seed}/user-${id}`);
    this.#client = client;
    this.#journal = journal;
    this.#tidy = tidy;
  }

  /** Resolves with whether a new object of this sort was admitted, and without a warning. */
  async probe(sort: Sort): Promise<boolean> {
    await this.#begin(sort);
    const { outcome, warned } = this.#journal.at(-1)!;
    return outcome === 'stored' && !warned;
  }

  async work(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const hasRoom = this.#owned.length < OBJECTS_IN_PLAY;
      if (this.#owned.length === 0 || (hasRoom && this.#dice.chance(0.5)))
        await this.#begin(this.#dice.weighted(SORTS));
      else await this.#act(this.#dice.pick(this.#owned));
      // Some changes follow each other faster than a worker can.
      if (this.#dice.chance(0.8)) await pause(this.#dice.between(...THINKING_MS), signal);
    }
  }

  async #begin(sort: Sort): Promise<void> {
    const object: Owned = { name: `${sort}-${this.#id}-${this.#count}`, sort, state: 'absent' };
    if (sort !== 'doomed') this.#owned.push(object);
    await this.#write(object, 'create');
  }

  async #act(object: Owned): Promise<void> {
    const { sort, state } = object;
    if (state === 'absent') return this.#dice.chance(0.4) ? this.#write(object, 'create') : this.#giveUp(object);
    if (state === 'unlabelled') return this.#write(object, this.#dice.weighted({ relabel: 3, update: 1, delete: 1 }));
    // To create what exists is admitted, and then refused by storage.
    const verb = SYNCHRONISED_SORTS.some((each) => each === sort)
      ? this.#dice.weighted({ update: 4, unlabel: 2, delete: 3, create: 1, tamper: 2 })
      : this.#dice.weighted({ leave: this.#tidy ? 0 : 4, delete: 2, update: 1, create: 1 });
    if (verb === 'leave') return this.#giveUp(object);
    return verb === 'tamper' ? this.#tamper(object) : this.#write(object, verb);
  }

  #giveUp(object: Owned): void {
    this.#owned = this.#owned.filter((each) => each !== object);
  }

  async #tamper({ name }: Owned): Promise<void> {
    const output = `${configMapsIn(NAMESPACE)}/${name}-out`;
    const edit = this.#dice.chance(0.5) ? { data: { value: 'tampered' } } : undefined;
    await outcomeOf(this.#client.send(edit ? 'PATCH' : 'DELETE', output, edit));
  }

  async #write(object: Owned, verb: Verb): Promise<void> {
    const { name, sort, state } = object;
    const guarded = GUARDED_SORTS.includes(sort) && (verb === 'create' || (verb === 'update' && state === 'labelled'));
    const value = `${guarded && this.#dice.chance(0.15) ? 'bad' : 'good'}-${this.#id}-${this.#count++}`;
    const from = Date.now();
    const answer = await outcomeOf(this.#send(object, verb, value));
    this.#journal.push({ verb, sort, name, value, from, to: Date.now(), ...answer });
    if (answer.outcome === 'unknown') this.#giveUp(object);
    if (answer.outcome === 'stored') object.state = STATE_AFTER[verb] ?? state;
  }

  #send({ name, sort }: Owned, verb: Verb, value: string): ReturnType<UserClient['send']> {
    const collection = configMapsIn(NAMESPACE);
    if (verb === 'delete') return this.#client.send('DELETE', `${collection}/${name}`);
    if (verb === 'create') {
      const ttl = TTLS[sort];
      const labels: Record<string, string> = ttl ? { 'cleanup.kyverno.io/ttl': ttl } : { trigger: sort };
      const data = { value, target: this.#dice.pick(TARGETS) };
      return this.#client.send('POST', collection, configMap(NAMESPACE, name, data, labels));
    }
    const labels = verb === 'update' ? {} : { trigger: verb === 'relabel' ? sort : null };
    return this.#client.send('PATCH', `${collection}/${name}`, { metadata: { labels }, data: { value } });
  }
}

/** Now and then changes something that many outputs depend on. */
async function changeInputs({ seed, client }: Workplace, signal: AbortSignal): Promise<void> {
  const dice = new Dice(`${seed}/inputs`);
  for (let edition = 1; await pause(dice.between(5_000, 20_000), signal), !signal.aborted; edition++) {
    const what = dice.pick(['settings', 'source', 'sync', 'sync-cel'] as const);
    const sent =
      what === 'settings' || what === 'source'
        ? client.send('PATCH', `${configMapsIn(SOURCES_NAMESPACE)}/${what}`, { data: { value: `${what}-${edition}` } })
        : client.send('PATCH', POLICY_PATHS[what], { spec: synchronisedPolicy(what, edition).spec });
    await outcomeOf(sent);
  }
}

/** Keeps up a mixed workload until the signal aborts, and resolves when every request has had its answer. */
export async function runWorkload(place: Workplace, signal: AbortSignal): Promise<void> {
  const users = Array.from({ length: USERS }, (_, id) => new User(id, place));
  await Promise.all([...users.map((user) => user.work(signal)), changeInputs(place, signal)]);
}

/** Creates one more object of each sort, for which no loss has an excuse. Rejects if admission has not recovered. */
export async function workInPeace(place: Workplace, patienceMs: number): Promise<void> {
  const user = new User(USERS, place);
  for (const sort of Object.keys(SORTS) as Sort[])
    await until(`admission to accept a new ${sort} without a warning`, () => user.probe(sort), patienceMs);
}
