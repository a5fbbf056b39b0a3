import type { BucketFollower } from '@reeve/bus';
import { requestKey, type FailureEntry } from '@reeve/requests';
import { namesOf } from './names.ts';
import type { Failing } from './rows.ts';

/** The bucket of failures, grouped by policy and trigger. */
export class FailureList implements BucketFollower<FailureEntry> {
  readonly failing = new Map<string, Failing>();
  readonly unreadable = new Set<string>();
  listed = false;

  onListing(): void {
    this.listed = false;
    this.failing.clear();
    this.unreadable.clear();
  }

  onListed(): void {
    this.listed = true;
  }

  onEntry(entryKey: string, entry: FailureEntry | undefined): void {
    if (entry?.state === 'unreadable') {
      this.unreadable.add(entryKey);
    } else if (entry) {
      const key = requestKey(entry);
      const failing = this.failing.get(key) ?? { names: namesOf(key), entries: new Map() };
      failing.entries.set(entryKey, entry);
      this.failing.set(key, failing);
    } else {
      this.unreadable.delete(entryKey);
      const key = entryKey.slice(0, entryKey.lastIndexOf('.'));
      const entries = this.failing.get(key)?.entries;
      if (entries?.delete(entryKey) && entries.size === 0) this.failing.delete(key);
    }
  }
}
