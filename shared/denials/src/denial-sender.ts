import { Outbox, type Journal } from '@reeve/bus';
import type { Runtime } from '@reeve/runtime';
import { encodeDenials, repeatKey, type Denial } from './denial.ts';

const GATHER_MS = 250;
const MAX_GATHERED = 200;
/** So that a flood in one namespace leaves room for the others. */
const MAX_GATHERED_IN_NAMESPACE = 20;
/** Well below NATS's default limit for a message, even if every character takes three bytes. */
const MAX_BATCH_LENGTH = 300_000;
const OUTBOX_BYTES = 2 * 2 ** 20;
const LAST_CHANCE_MS = 1_000;

interface Batch {
  text: string;
  denials: number;
}

function pack(denials: readonly Denial[]): Batch[] {
  if (denials.length === 0) return [];
  const text = encodeDenials(denials);
  if (text.length <= MAX_BATCH_LENGTH) return [{ text, denials: denials.length }];
  const half = denials.length >> 1;
  return half === 0 ? [] : [...pack(denials.slice(0, half)), ...pack(denials.slice(half))];
}

/** Records denials behind its caller's back. While NATS is away it keeps what fits, and counts the rest. */
export class DenialSender {
  readonly #outbox: Outbox<Batch>;
  readonly #counter: { inc(labels: { outcome: 'sent' | 'dropped' }, denials: number): void };
  readonly #gathered = new Map<string, Denial>();
  readonly #shares = new Map<string, number>();
  #dropped = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(journal: Pick<Journal, 'append'>, { metrics, lifetime }: Pick<Runtime, 'metrics' | 'lifetime'>) {
    const counter = metrics.counter(
      'denial_records_total',
      'Denials that were `sent` to the constraints service, or `dropped` in a flood or since NATS did not take them',
      ['outcome'],
    );
    this.#counter = counter;
    counter.inc({ outcome: 'dropped' }, 0);
    this.#outbox = new Outbox(
      ({ text, denials }) => journal.append(text).then(() => counter.inc({ outcome: 'sent' }, denials)),
      OUTBOX_BYTES,
      ({ denials }) => counter.inc({ outcome: 'dropped' }, denials),
    );
    const stop = this.#outbox.start();
    lifetime.onEnd(() => {
      this.#flush();
      return stop(LAST_CHANCE_MS);
    });
  }

  /** Returns at once. `describe` is not called for a denial that finds no room, so a flood costs next to nothing. */
  send(namespace: string, describe: () => Denial): void {
    this.#timer ??= setTimeout(() => this.#flush(), GATHER_MS).unref();
    const share = this.#shares.get(namespace) ?? 0;
    if (share >= MAX_GATHERED_IN_NAMESPACE || this.#gathered.size >= MAX_GATHERED) return void this.#dropped++;
    const denial = describe();
    const before = this.#gathered.size;
    if (this.#gathered.set(repeatKey(denial), denial).size > before) this.#shares.set(namespace, share + 1);
  }

  #flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    let lost = this.#dropped + this.#gathered.size;
    for (const batch of pack([...this.#gathered.values()]))
      if (this.#outbox.add(batch, batch.text.length)) lost -= batch.denials;
    this.#counter.inc({ outcome: 'dropped' }, lost);
    this.#gathered.clear();
    this.#shares.clear();
    this.#dropped = 0;
  }
}
