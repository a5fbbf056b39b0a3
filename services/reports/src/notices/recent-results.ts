const GENERATION_MS = 120_000;
const MAX_IN_GENERATION = 50_000;

/** When each rule last spoke of each resource, for as long as an earlier notice may still turn up. */
export class RecentResults {
  #young = new Map<string, number>();
  #old = new Map<string, number>();
  #since = performance.now();

  latest(uid: string, key: string): number | undefined {
    return this.#young.get(`${uid} ${key}`) ?? this.#old.get(`${uid} ${key}`);
  }

  /** False when the rule has said something later. */
  add(uid: string, key: string, at: number): boolean {
    if (at < (this.latest(uid, key) ?? at)) return false;
    if (this.#young.size >= MAX_IN_GENERATION || performance.now() - this.#since > GENERATION_MS) {
      [this.#old, this.#young] = [this.#young, new Map<string, number>()];
      this.#since = performance.now();
    }
    this.#young.set(`${uid} ${key}`, at);
    return true;
  }
}
