import { hash } from 'node:crypto';
import { objectKey, type KubeObject, type ObjectRef } from '@reeve/api';
import { canonicalJson, type Json } from '@reeve/json';
import { RunError } from '@reeve/requests';
import * as z from 'zod';
import type { Write } from './plan/plan.ts';

/** A person who tries out a repair is not made to wait. */
const PROMPT_WRITES = 10;
const FIRST_PAUSE_MS = 2_000;
const LONGEST_PAUSE_MS = 5 * 60_000;
/** A write that stands for this long has ended the fight. */
const PEACE_MS = 60_000;
const REMEMBERED_OBJECTS = 5_000;

/** Writes in a row that all had one intent. */
interface Streak {
  intent: string;
  writes: number;
  wroteAt: number;
  /** Set once the last write is seen to have been undone in time to count. */
  undone?: boolean;
}

const managedFieldsSchema = z.array(z.object({ manager: z.string(), time: z.string().default('') }));

function rivalOf({ metadata }: KubeObject): string | undefined {
  const others = managedFieldsSchema
    .safeParse(metadata.managedFields)
    .data?.filter(({ manager }) => !manager.startsWith('reeve'));
  return others?.toSorted((a, b) => a.time.localeCompare(b.time)).at(-1)?.manager;
}

function describeFight(write: Write): string {
  const rival = 'before' in write ? rivalOf(write.before) : undefined;
  const deed = write.action === 'create' ? 'keeps deleting it' : "keeps undoing Reeve's change";
  const who = rival === undefined ? '' : ` (last written by ${JSON.stringify(rival)})`;
  return `a fight with another controller, which ${deed}${who}: Reeve writes ever less often until one of them is told to leave it alone`;
}

/** Notices that the same write to one object is called for again and again, and spaces those writes out. */
export class Fights {
  /** In the order of their last writes. */
  readonly #streaks = new Map<string, Streak>();
  readonly #now: () => number;

  constructor(now: () => number) {
    this.#now = now;
  }

  /** Throws a `RunError` with a `retryAt` if the write must wait. Otherwise gives what to call once it is made. */
  permit(object: ObjectRef, write: Write, intent: Json = write.action): () => void {
    const key = objectKey(object);
    const digest = hash('sha1', canonicalJson(intent), 'base64');
    const known = this.#streaks.get(key);
    const streak =
      known?.intent === digest && (known.undone || this.#now() - known.wroteAt < PEACE_MS) ? known : undefined;
    if (streak && streak.writes >= PROMPT_WRITES) {
      streak.undone = true;
      const retryAt =
        streak.wroteAt + Math.min(FIRST_PAUSE_MS * 2 ** (streak.writes - PROMPT_WRITES), LONGEST_PAUSE_MS);
      if (this.#now() < retryAt) throw new RunError(describeFight(write), { retryAt });
    }
    return () => {
      this.#streaks.delete(key);
      this.#streaks.set(key, { intent: digest, writes: (streak?.writes ?? 0) + 1, wroteAt: this.#now() });
      const [oldest = ''] = this.#streaks.size > REMEMBERED_OBJECTS ? this.#streaks.keys() : [];
      this.#streaks.delete(oldest);
    };
  }
}
