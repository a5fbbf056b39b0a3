import type { Journal } from '@reeve/bus';
import { Listeners, messageOf, type Logger } from '@reeve/runtime';
import { decodeDenials, repeatKey, type Denial } from './denial.ts';
import { DENIAL_LIFE_MS } from './stream.ts';

const MAX_IN_NAMESPACE = 100;
const MAX_CHARACTERS = 4 * 2 ** 20;

/** Roughly what a denial takes, with its key. */
const weightOf = ({ causes }: Denial): number => causes.reduce((sum, { message }) => sum + message.length + 300, 500);

/** The last hour's denials, as many as fit. Of repeated attempts it keeps the latest. */
export class RecentDenials {
  /** Both in order of arrival, by `repeatKey`. */
  readonly #all = new Map<string, Denial>();
  readonly #byNamespace = new Map<string, Map<string, Denial>>();
  readonly #listeners = new Listeners<[Denial]>();
  #weight = 0;

  /** Newest first. The empty name gives those of cluster-scoped objects. They have not passed the privacy boundary. */
  inNamespace(namespace: string): Denial[] {
    return this.#fresh(this.#byNamespace.get(namespace)?.values() ?? []);
  }

  /** Newest first. */
  all(): Denial[] {
    return this.#fresh(this.#all.values());
  }

  subscribe(listener: (denial: Denial) => void, signal: AbortSignal): void {
    this.#listeners.add(listener, signal);
  }

  /** One that is known already, as after a reconnection, changes nothing. */
  add(denial: Denial): void {
    const key = repeatKey(denial);
    if ((this.#all.get(key)?.at ?? -Infinity) >= denial.at) return;
    this.#forget(key);
    const { namespace = '' } = denial.subject;
    const neighbours = this.#byNamespace.get(namespace) ?? new Map<string, Denial>();
    this.#byNamespace.set(namespace, neighbours.set(key, denial));
    this.#all.set(key, denial);
    this.#weight += weightOf(denial);
    this.#forgetOldest(neighbours, () => neighbours.size > MAX_IN_NAMESPACE);
    this.#forgetOldest(this.#all, () => this.#weight > MAX_CHARACTERS);
    this.#listeners.tell(denial);
  }

  /** Fills itself from the stream until the signal aborts. Never rejects. */
  follow(journal: Pick<Journal, 'follow'>, log: Pick<Logger, 'warn'>, signal: AbortSignal): Promise<void> {
    return journal.follow((text) => {
      try {
        for (const denial of decodeDenials(text)) this.add(denial);
      } catch (error) {
        log.warn({ problem: messageOf(error) }, 'ignoring an unreadable batch of denials');
      }
    }, signal);
  }

  #fresh(denials: Iterable<Denial>): Denial[] {
    const oldest = Date.now() - DENIAL_LIFE_MS;
    return [...denials].filter(({ at }) => at > oldest).sort((a, b) => b.at - a.at);
  }

  #forgetOldest(among: Map<string, Denial>, isFull: () => boolean): void {
    for (const key of among.keys()) {
      if (!isFull()) return;
      this.#forget(key);
    }
  }

  #forget(key: string): void {
    const denial = this.#all.get(key);
    if (!denial) return;
    const { namespace = '' } = denial.subject;
    const neighbours = this.#byNamespace.get(namespace);
    neighbours?.delete(key);
    if (neighbours?.size === 0) this.#byNamespace.delete(namespace);
    this.#all.delete(key);
    this.#weight -= weightOf(denial);
  }
}
