import { kindKey, type KindRef, type ObjectRef } from '@reeve/api';
import type { PolicyRef } from '@reeve/engine';
import { ANY_VERSION, coarsen, policyToken, requestKey, type Read, type Result } from '@reeve/requests';
import type { OutputView } from './views.ts';

/** All that is known about one policy and one trigger. */
export interface Pair {
  key: string;
  policy: PolicyRef;
  trigger: ObjectRef;
  /** What the last run recorded. */
  result: Result | undefined;
  /** The outputs in the cluster that carry its claim. */
  outputs: OutputView[];
  /** The differences for which a request was last published, so that the same ones are not published twice. */
  reported?: string;
}

const readersKey = (kind: KindRef, namespace = '', name = ''): string => `${kindKey(kind)}/${namespace}/${name}`;
const readsOf = (result: Result | undefined): Read[] => result?.rules.flatMap(({ reads }) => reads) ?? [];
const keyOfRead = (read: Read): string =>
  read.version === ANY_VERSION ? kindKey(read) : readersKey(read, read.namespace, read.name);
const coarsened = (result: Result): Result => ({
  ...result,
  rules: result.rules.map((rule) => ({ ...rule, reads: coarsen(rule.reads) })),
});

interface PolicyPairs {
  ref: PolicyRef;
  pairs: Set<Pair>;
  /** How many reads their results hold. */
  reads: number;
}

/** The pairs that have a result or an output, found by policy, by trigger, and by what they read. */
export class PairIndex {
  readonly #pairs = new Map<string, Pair>();
  readonly #byPolicy = new Map<string, PolicyPairs>();
  readonly #readers = new Map<string, Set<Pair>>();
  readonly #maxReads: number;

  /** Past `maxReads` for one policy, only the kinds that its further results read are kept. */
  constructor(maxReads: number) {
    this.#maxReads = maxReads;
  }

  get(key: string): Pair | undefined {
    return this.#pairs.get(key);
  }

  all(): Iterable<Pair> {
    return this.#pairs.values();
  }

  policies(): string[] {
    return [...this.#byPolicy.keys()];
  }

  ofPolicy(policy: string): Pair[] {
    return [...(this.#byPolicy.get(policy)?.pairs ?? [])];
  }

  ofTrigger(trigger: ObjectRef): Pair[] {
    return [...this.#byPolicy.values()].flatMap(
      ({ ref }) => this.#pairs.get(requestKey({ policy: ref, trigger })) ?? [],
    );
  }

  /** Those that read the object by name, or listed its namespace or the whole cluster. */
  readersOf(object: ObjectRef): Pair[] {
    const keys = [
      readersKey(object, object.namespace, object.name),
      readersKey(object, object.namespace),
      readersKey(object),
    ];
    return keys.flatMap((key) => [...(this.#readers.get(key) ?? [])]);
  }

  /** Those of which it is only known that they read something of this kind. */
  coarseReadersOf(kind: KindRef): Iterable<Pair> {
    return this.#readers.get(kindKey(kind)) ?? [];
  }

  setResult(key: string, recorded: Result | undefined): Pair | undefined {
    const pair = recorded ? this.#ensure(recorded) : this.#pairs.get(key);
    const ofPolicy = pair && this.#byPolicy.get(policyToken(pair.policy));
    if (!pair || !ofPolicy) return undefined;
    for (const read of readsOf(pair.result)) {
      const readers = this.#readers.get(keyOfRead(read));
      if (readers?.delete(pair) && readers.size === 0) this.#readers.delete(keyOfRead(read));
      ofPolicy.reads--;
    }
    const fits = ofPolicy.reads + readsOf(recorded).length <= this.#maxReads;
    const result = recorded && !fits ? coarsened(recorded) : recorded;
    for (const read of readsOf(result)) {
      this.#readers.set(keyOfRead(read), (this.#readers.get(keyOfRead(read)) ?? new Set<Pair>()).add(pair));
      ofPolicy.reads++;
    }
    pair.result = result;
    this.#dropIfEmpty(pair);
    return pair;
  }

  /** Returns the pairs that had a claim on the output, or have one now. */
  replaceOutput(current: OutputView | undefined, previous: OutputView | undefined): Pair[] {
    const gaining = current?.claims.map((claim) => this.#ensure(claim)) ?? [];
    if (current) for (const pair of gaining) pair.outputs.push(current);
    const losing = previous?.claims.flatMap((claim) => this.#pairs.get(requestKey(claim)) ?? []) ?? [];
    for (const pair of losing) {
      pair.outputs = pair.outputs.filter((output) => output !== previous);
      this.#dropIfEmpty(pair);
    }
    return [...gaining, ...losing];
  }

  #ensure({ policy, trigger }: { policy: PolicyRef; trigger: ObjectRef }): Pair {
    const key = requestKey({ policy, trigger });
    const known = this.#pairs.get(key);
    if (known) return known;
    const ofPolicy = this.#byPolicy.get(policyToken(policy)) ?? { ref: policy, pairs: new Set(), reads: 0 };
    const { apiVersion, kind, namespace, name } = trigger;
    const pair: Pair = {
      key,
      policy: ofPolicy.ref,
      trigger: { apiVersion, kind, namespace, name },
      result: undefined,
      outputs: [],
    };
    this.#pairs.set(key, pair);
    this.#byPolicy.set(policyToken(policy), ofPolicy);
    ofPolicy.pairs.add(pair);
    return pair;
  }

  #dropIfEmpty(pair: Pair): void {
    if (pair.result || pair.outputs.length > 0) return;
    this.#pairs.delete(pair.key);
    const pairs = this.#byPolicy.get(policyToken(pair.policy))?.pairs;
    if (pairs?.delete(pair) && pairs.size === 0) this.#byPolicy.delete(policyToken(pair.policy));
  }
}
