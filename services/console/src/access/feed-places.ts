import { Refusal } from '@reeve/callers';

export const MAX_FEEDS = { inAll: 100, perUser: 10 };

/** Counts the open feeds, so that no one user can take them all. */
export class FeedPlaces {
  readonly #places = new Set<{ username: string }>();

  get taken(): number {
    return this.#places.size;
  }

  /** Returns what gives the place back. Throws a `Refusal` when there is none for this user. */
  take(username: string): () => void {
    const { inAll, perUser } = MAX_FEEDS;
    const own = [...this.#places].filter((each) => each.username === username).length;
    if (own >= perUser) throw new Refusal(429, `the console serves each user ${perUser} pages at a time`);
    if (this.taken >= inAll) throw new Refusal(429, `the console serves ${inAll} pages at a time`);
    const place = { username };
    this.#places.add(place);
    return () => void this.#places.delete(place);
  }
}
