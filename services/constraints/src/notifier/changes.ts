import { objectKey } from '@reeve/api';
import {
  worstFirst,
  type Constraint,
  type ConstraintChange,
  type ConstraintIndex,
  type Workloads,
} from '@reeve/constraints';
import { pause, Wakeup } from '@reeve/runtime';
import type { Change } from './notification.ts';

export interface ChangeSources {
  index: Pick<ConstraintIndex, 'ofSource' | 'hasNamespace' | 'namespacesOf' | 'placeOf' | 'asIn'>;
  workloads: Pick<Workloads, 'affectedBy'>;
  onDropped(): void;
}

/** The records of one source that came, went or were edited. */
interface Edit {
  at: number;
  /** Those that were there before, by uid, as they were then. */
  before: Map<string, Constraint>;
  /** Some record of the source, from before or after. */
  sample: Constraint;
  added: Set<string>;
}

const MAX_WAITING = 200;
/** Time for an object's next edit to join this one, and for its namespace's deletion to be known. */
const SETTLE_MS = 2_000;
/** What a standby keeps, in case the leader has died before telling it. */
const KEEP_MS = 2 * 60_000;
/** At most five notifications a second, since a fan-out changes thousands of constraints at once. */
const GAP_MS = 200;
const MAX_NAMESPACES_TOLD = 100;

/** The constraints that have changed lately. Every replica gathers them, and the leader tells of them. */
export class Changes {
  readonly #sources: ChangeSources;
  /** By source, oldest first. */
  readonly #waiting = new Map<string, Edit>();
  readonly #arrived = new Wakeup();
  #isTelling = false;

  constructor(sources: ChangeSources) {
    this.#sources = sources;
  }

  /** What a listing finds is no change, and neither is a new status, such as a quota's usage. */
  note({ type, constraint, previous, listed }: ConstraintChange): void {
    if (listed || (type === 'upsert' && previous?.revision === constraint.revision)) return;
    const key = objectKey(constraint.source);
    if (!this.#isTelling) this.#makeRoom();
    if (!this.#waiting.has(key) && this.#waiting.size >= MAX_WAITING) return this.#sources.onDropped();
    const edit = this.#waiting.get(key) ?? {
      at: Date.now(),
      sample: constraint,
      before: new Map<string, Constraint>(),
      added: new Set<string>(),
    };
    const earlier = type === 'delete' ? constraint : previous;
    if (!edit.added.has(constraint.uid) && !edit.before.has(constraint.uid)) {
      if (earlier) edit.before.set(constraint.uid, earlier);
      else edit.added.add(constraint.uid);
    }
    this.#waiting.set(key, edit);
    this.#arrived.notify();
  }

  /** Tells of each change until the signal aborts, and then rejects. `notify` says whether it sent anything. */
  async tell(notify: (change: Change) => Promise<boolean>, signal: AbortSignal): Promise<never> {
    this.#makeRoom();
    this.#isTelling = true;
    try {
      for (;;) {
        await this.#arrived.until(() => this.#waiting.size > 0, signal);
        await this.#tellWaiting(notify, signal);
      }
    } finally {
      this.#isTelling = false;
    }
  }

  async #tellWaiting(notify: (change: Change) => Promise<boolean>, signal: AbortSignal): Promise<void> {
    for (const [key, edit] of this.#waiting) {
      await pause(Math.max(0, edit.at + SETTLE_MS - Date.now()), signal);
      signal.throwIfAborted();
      this.#waiting.delete(key);
      for (const change of this.#changesOf(edit)) if (await notify(change)) await pause(GAP_MS, signal);
    }
  }

  #makeRoom(): void {
    for (const [key, { at }] of this.#waiting) {
      if (at > Date.now() - KEEP_MS && this.#waiting.size < MAX_WAITING) return;
      this.#waiting.delete(key);
    }
  }

  /** One for the source, in the name of its worst record, however many records it has. */
  #changesOf({ at, before, added, sample }: Edit): Change[] {
    const { index, workloads } = this.#sources;
    const present = index.ofSource(sample.source);
    const touched = present.filter(
      ({ uid, revision }) => added.has(uid) || (before.get(uid)?.revision ?? revision) !== revision,
    );
    const gone = [...before.values()].filter(({ uid }) => !present.some((each) => each.uid === uid));
    const isNew = before.size === 0 && touched.length === present.length;
    const occasion = touched.length === 0 ? 'Removed' : isNew ? 'Added' : 'Changed';
    const records = (touched.length > 0 ? touched : gone).sort(worstFirst);
    const [worst] = records;
    if (!worst) return [];
    const { home } = worst.reach;
    if (home !== undefined)
      return index.hasNamespace(home) ? [{ occasion, at, namespace: home, constraint: index.asIn(home, worst) }] : [];
    const told = new Map<string, Constraint>([['', worst]]);
    for (const record of records) {
      for (const namespace of index.namespacesOf(record)) {
        if (told.size > MAX_NAMESPACES_TOLD) break;
        if (!told.has(namespace) && workloads.affectedBy(record, index.placeOf(namespace)).length > 0)
          told.set(namespace, index.asIn(namespace, record));
      }
    }
    return [...told].map(([namespace, constraint]) => ({ occasion, at, namespace, constraint }));
  }
}
