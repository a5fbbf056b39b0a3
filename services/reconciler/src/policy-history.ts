import { Bucket, type Bus } from '@reeve/bus';
import { jsonEquals } from '@reeve/json';
import { isGenerateRule, type StoredPolicy } from '@reeve/policies';
import { FORMAT } from '@reeve/requests';
import { Wakeup } from '@reeve/runtime';
import * as z from 'zod';

const entrySchema = z.object({
  format: z.literal(FORMAT),
  /** The version for which requests were last published to the end. */
  published: z.object({ uid: z.string(), generation: z.int() }).optional(),
  /** Set while that version's passes have all had errors: the kinds of triggers that none of them could list. */
  unreached: z.array(z.string()).optional(),
  /** The rules, present or gone, whose last version said that their outputs stay. */
  orphaning: z.array(z.string()),
});
type Entry = z.infer<typeof entrySchema>;
type Version = NonNullable<Entry['published']>;

type HistoryBucket = Pick<Bucket<Entry>, 'follow' | 'put' | 'delete' | 'compact'>;

export function historyBucket(bus: Bus, replicas: number): HistoryBucket {
  return new Bucket(bus, {
    name: 'reeve-policies',
    description: 'What the reconciler has done about each policy',
    format: FORMAT,
    replicas,
    parse: (value) => entrySchema.parse(value),
  });
}

/**
 * What the reconciler must remember of each policy across restarts. Outputs are annotated with their fate, but that
 * takes time; a policy that is told to orphan them and is deleted at once must not take them with it.
 */
export class PolicyHistory {
  readonly #bucket: HistoryBucket;
  readonly #stored = new Map<string, Entry>();
  /** Newer than what is stored. */
  readonly #fates = new Map<string, Map<string, boolean>>();

  constructor(bucket: HistoryBucket) {
    this.#bucket = bucket;
  }

  async load(signal: AbortSignal): Promise<void> {
    const done = new AbortController();
    const wakeup = new Wakeup();
    let listed = false;
    const onListed = (): void => {
      listed = true;
      wakeup.notify();
    };
    const onEntry = (key: string, entry: Entry | undefined): void => void (entry && this.#stored.set(key, entry));
    void this.#bucket.follow({ onListing: () => this.#stored.clear(), onEntry, onListed }, done.signal);
    await wakeup.until(() => listed, signal).finally(() => done.abort());
  }

  keys(): string[] {
    return [...this.#stored.keys()];
  }

  has(key: string): boolean {
    return this.#stored.has(key);
  }

  /** Must see every version of the policy, in order. */
  observe({ key, compiled }: StoredPolicy): void {
    const rules = compiled?.rules.filter(isGenerateRule) ?? [];
    if (rules.length === 0) return;
    const fates = this.#fates.get(key) ?? new Map<string, boolean>();
    for (const { name, action } of rules) fates.set(name, action.orphan);
    this.#fates.set(key, fates);
  }

  orphans(key: string, rule: string): boolean {
    return this.#fates.get(key)?.get(rule) ?? this.#stored.get(key)?.orphaning.includes(rule) ?? false;
  }

  wasPublished(key: string, { uid, generation }: Version): boolean {
    return jsonEquals(this.#stored.get(key)?.published, { uid, generation });
  }

  unreached(key: string): readonly string[] | undefined {
    return this.#stored.get(key)?.unreached;
  }

  /** Stores the fates seen so far, and that `published` is done, but for the `unreached` kinds, if it is given. */
  async save(key: string, published?: Version, unreached?: string[]): Promise<void> {
    const before = this.#stored.get(key);
    const rules = new Set([...(before?.orphaning ?? []), ...(this.#fates.get(key)?.keys() ?? [])]);
    const entry: Entry = {
      format: FORMAT,
      published: published ? { uid: published.uid, generation: published.generation } : before?.published,
      unreached: published ? unreached : before?.unreached,
      orphaning: [...rules].filter((rule) => this.orphans(key, rule)),
    };
    if (jsonEquals(entry, before)) return;
    await this.#bucket.put(key, entry);
    this.#stored.set(key, entry);
  }

  /** For a policy that is gone, once nothing of it is left to clean up. */
  async forget(key: string): Promise<void> {
    this.#fates.delete(key);
    if (this.#stored.delete(key)) await this.#bucket.delete(key);
  }

  /** Also lets go of the policies that came and went without a pass. */
  compact(exists: (key: string) => boolean): Promise<void> {
    for (const key of this.#fates.keys()) if (!exists(key) && !this.#stored.has(key)) this.#fates.delete(key);
    return this.#bucket.compact();
  }
}
