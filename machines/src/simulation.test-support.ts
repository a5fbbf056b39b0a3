import { setImmediate } from 'node:timers/promises';
import { SimulatedClock } from 'xstate';

export const EPOCH = Date.UTC(2030, 0, 1);

/** Lets every promise that can settle do so. */
export const settle = () => setImmediate();

export class TestClock extends SimulatedClock {
  constructor() {
    super();
    this.set(EPOCH);
  }

  /** How far off each timer is, the nearest first. */
  get timers() {
    return [...this.timeouts.values()].map(({ start, timeout }) => start + timeout - this.now()).sort((a, b) => a - b);
  }

  /** Stops at each timer on the way, so that a timer set by another counts from the right moment. */
  advance(ms) {
    const end = this.now() + ms;
    while (this.now() + this.timers[0] <= end) this.increment(this.timers[0]);
    this.set(end);
  }
}

/** Asynchronous effects that end only when the test says so. */
export class Calls {
  /** Those that are neither answered nor aborted. */
  open = [];
  /** The name of every call so far. */
  made = [];

  get waiting() {
    return this.open.map(({ name }) => name);
  }

  make(name, input?, signal?) {
    this.made.push(name);
    return new Promise((resolve, reject) => {
      const call = { name, input, signal, resolve, reject };
      this.open.push(call);
      signal?.addEventListener('abort', () => this.#close(call));
    });
  }

  get(name) {
    const call = this.open.find((each) => each.name === name);
    if (!call) throw new Error(`nothing waits for ${name}, only for [${this.waiting}]`);
    return call;
  }

  answer(name, value?) {
    this.#close(this.get(name)).resolve(value);
    return settle();
  }

  fail(name, error = new Error(`${name} failed`)) {
    this.#close(this.get(name)).reject(error);
    return settle();
  }

  #close(call) {
    this.open = this.open.filter((each) => each !== call);
    return call;
  }
}

/** The actor's state as a dotted path, such as `Pending.confirming.reading`. */
export function stateOf(actor) {
  const path = (value) =>
    typeof value === 'string' ? value : Object.entries(value).map(([key, inner]) => `${key}.${path(inner)}`)[0];
  return path(actor.getSnapshot().value);
}
