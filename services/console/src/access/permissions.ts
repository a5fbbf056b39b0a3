import { REVIEW_LIFE_MS } from '@reeve/callers';
import { Slots } from '@reeve/runtime';
import { LRUCache } from 'lru-cache';
import { CLUSTER } from '../board/names.ts';
import type { Reviews, User, Verb } from './reviews.ts';

/** Where a user may do something. */
export interface Grant {
  everywhere: boolean;
  covers(scope: string): boolean;
  /** False while some scopes have not been asked about. Those are not covered. */
  complete: boolean;
}

interface Answer {
  allowed: boolean;
  at: number;
}

/** Reviews in one call. A cluster can have ten thousand namespaces, of which a user may see one. */
export const BUDGET = { unknown: 200, refusals: 10 };
const CONCURRENT_REVIEWS = 8;

/** SubjectAccessReviews, remembered briefly. A yes is never used past its life; a no stands until its turn comes. */
export class Permissions {
  readonly #reviews: Reviews;
  readonly #now: () => number;
  readonly #slots = new Slots(CONCURRENT_REVIEWS);
  /** Reviews that are queued or under way, by asker and scope. */
  readonly #asking = new Map<string, Promise<Answer>>();
  readonly #answers = new LRUCache<string, Map<string, Answer>>({
    max: 200,
    ttl: 15 * 60_000,
    ttlAutopurge: true,
    updateAgeOnGet: true,
  });

  constructor(reviews: Reviews, now = (): number => performance.now()) {
    this.#reviews = reviews;
    this.#now = now;
  }

  /** Scopes are asked about in the order given. */
  async grant(user: User, verb: Verb, scopes: () => Iterable<string>): Promise<Grant> {
    const asker = JSON.stringify([user, verb]);
    const answers = this.#answers.get(asker) ?? new Map<string, Answer>();
    this.#answers.set(asker, answers);
    const oldest = this.#now() - REVIEW_LIFE_MS;
    const isFresh = (scope: string): boolean => (answers.get(scope)?.at ?? -Infinity) > oldest;
    const covers = (scope: string): boolean => answers.get(scope)?.allowed === true && isFresh(scope);
    const ask = async (scope: string): Promise<void> => {
      answers.set(scope, await this.#review(user, verb, scope));
    };

    if (!isFresh(CLUSTER)) await ask(CLUSTER);
    if (covers(CLUSTER)) return { everywhere: true, covers: () => true, complete: true };

    const stale = [...new Set(scopes())].filter((scope) => !isFresh(scope));
    const whose = (allowed: boolean | undefined): string[] =>
      stale.filter((scope) => answers.get(scope)?.allowed === allowed);
    const unknown = whose(undefined);
    const longestRefused = whose(false).sort((a, b) => (answers.get(a)?.at ?? 0) - (answers.get(b)?.at ?? 0));
    // The first is what the user is looking for. Without this, a new permission could wait for every other refusal.
    const refused = [...new Set([...whose(false).slice(0, 1), ...longestRefused])];
    await Promise.all(
      [...whose(true), ...unknown.slice(0, BUDGET.unknown), ...refused.slice(0, BUDGET.refusals)].map(ask),
    );
    return { everywhere: false, covers, complete: unknown.length <= BUDGET.unknown };
  }

  /** The cluster-wide review skips the queue, so that an operator never waits behind other users' namespaces. */
  #review(user: User, verb: Verb, scope: string): Promise<Answer> {
    const question = JSON.stringify([user, verb, scope]);
    const underWay = this.#asking.get(question);
    if (underWay) return underWay;
    const ask = async (): Promise<Answer> => ({
      allowed: await this.#reviews.allows(user, verb, scope),
      at: this.#now(),
    });
    const answer = (scope === CLUSTER ? ask() : this.#slots.run(ask)).finally(() => this.#asking.delete(question));
    this.#asking.set(question, answer);
    return answer;
  }
}
