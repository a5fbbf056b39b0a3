import { kindKey, type KubeObject } from '@reeve/api';
import { mirrorKey } from '@reeve/kube';
import type { Watcher } from '@reeve/machines';
import type { UpdateRequest } from '@reeve/requests';
import { KeyFilter } from './key-filter.ts';

export interface ListingOptions {
  watch: Watcher;
  /** A watch that is not working reports an error within this time. */
  silenceMs: number;
  signal: AbortSignal;
}

/** What has happened to a kind since one list of it. */
interface Sequel {
  changed: KeyFilter;
  /** On the monotonic clock. */
  openedAt: number;
  /** Aborted once `changed` may be incomplete. */
  following: AbortController;
  idleTimer: NodeJS.Timeout;
}

/** By itself, a list that is older than this says too little of a trigger whose changes admission may have missed. */
const MAX_AGE_MS = 60_000;
/** A shorter fan-out needs no watch. With the default silence deadline, a longer one's is proven before the list is too old. */
const FOLLOW_AFTER_MS = 15_000;
const IDLE_MS = 60_000;
const MAX_WATCHES = 8;

/**
 * Tells whether the trigger that a request carries can be trusted to be as it was listed. A young list can. While a
 * fan-out outlasts that, its kind is watched from the list's resourceVersion, so that only what changed is read again.
 */
export class Listings {
  readonly #options: ListingOptions;
  readonly #sequels = new Map<string, Sequel>();

  constructor(options: ListingOptions) {
    this.#options = options;
    options.signal.addEventListener('abort', () => [...this.#sequels.keys()].forEach((list) => this.#forget(list)));
  }

  holdsFor(request: UpdateRequest): boolean {
    if (!request.listed) return false;
    const age = Date.now() - request.listed.at;
    const sequel = age >= FOLLOW_AFTER_MS ? this.#sequelOf(request) : undefined;
    if (sequel?.changed.mayHave(mirrorKey(request.trigger))) return false;
    return age <= MAX_AGE_MS || (sequel !== undefined && this.#isProven(sequel));
  }

  /** A watch that has only just been opened may be about to fail, or have changes still to deliver. */
  #isProven({ following, openedAt }: Sequel): boolean {
    return !following.signal.aborted && performance.now() - openedAt > this.#options.silenceMs;
  }

  #sequelOf({ listed, trigger: { apiVersion, kind }, policy: { namespace } }: UpdateRequest): Sequel | undefined {
    const list = `${kindKey({ apiVersion, kind })} ${namespace ?? ''} ${listed?.version}`;
    const known = this.#sequels.get(list);
    known?.idleTimer.refresh();
    if (known || !listed?.version || this.#options.signal.aborted) return known;
    const open = [...this.#sequels.values()].filter(({ following }) => !following.signal.aborted);
    if (open.length >= MAX_WATCHES) return undefined;

    const changed = new KeyFilter();
    const following = new AbortController();
    const giveUp = (): void => following.abort();
    const note = ({ metadata }: KubeObject): void => void changed.add(mirrorKey(metadata));
    const idleTimer = setTimeout(() => this.#forget(list), IDLE_MS);
    const sequel = { changed, following, idleTimer, openedAt: performance.now() };
    this.#sequels.set(list, sequel);
    this.#options.watch(
      { apiVersion, kind, namespace, metadataOnly: true },
      { put: note, remove: note, beginList: giveUp, endList() {}, reached() {} },
      { since: listed.version, signal: following.signal, onError: giveUp },
    );
    return sequel;
  }

  #forget(list: string): void {
    const sequel = this.#sequels.get(list);
    clearTimeout(sequel?.idleTimer);
    sequel?.following.abort();
    this.#sequels.delete(list);
  }
}
