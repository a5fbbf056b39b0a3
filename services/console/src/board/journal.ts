import { requestKey, type Transition } from '@reeve/requests';
import { ARRIVAL, mainStateOf, WINDOW_MS, type MainState, type Step, type Trouble } from '../protocol.ts';
import { namesOf, type RequestNames } from './names.ts';

export interface History {
  names: RequestNames;
  /** The id that the logs carry. */
  logId: string;
  /** On this process's clock, as a worker's may differ. */
  heardAt: number;
  last: Step;
  steps: Step[];
  trouble?: Trouble;
}

/** A request's passage from one main state to another. */
export interface Move {
  serial: number;
  at: number;
  names: RequestNames;
  from: MainState | typeof ARRIVAL;
  to: MainState;
  latencyMs?: number;
}

export const LIMITS = { requests: 20_000, steps: 16, moves: 100_000, ageMs: 3_600_000 };

/** What the workers have announced lately. Transitions are stored nowhere else, so it starts empty. */
export class Journal {
  /** The least recently heard comes first. */
  readonly histories = new Map<string, History>();
  #moves: Move[] = [];
  #serial = 0;
  readonly #limits: typeof LIMITS;

  constructor(limits = LIMITS) {
    this.#limits = limits;
  }

  get moves(): readonly Move[] {
    return this.#moves;
  }

  /** `failing` says that the request is known to have failed before, which matters when it has no history. */
  record(transition: Transition, now: number, failing: boolean): void {
    const { id, state, cause, worker, outcome, attempts, error, writes, nextAttempt, ageMs } = transition;
    const key = requestKey(transition);
    const known = this.histories.get(key);
    const at = Date.parse(transition.at);
    const main = mainStateOf(state);
    // An actor that is handed a failing request before it is due announces the old failure again.
    if (known && main === 'Failed' && known.last.state === state && known.last.attempts === attempts) return;

    const last: Step = { at, state, cause, worker, outcome, attempts, error, writes };
    const trouble =
      error === undefined
        ? undefined
        : { error, attempts: attempts ?? 1, nextAttempt: Date.parse(nextAttempt ?? transition.at) };
    const names = known?.names ?? namesOf(key);
    const steps = [...(known?.steps.slice(1 - this.#limits.steps) ?? []), last];
    this.histories.delete(key);
    this.histories.set(key, { names, logId: id, heardAt: now, last, steps, trouble });

    const from = known ? mainStateOf(known.last.state) : failing ? 'Failed' : undefined;
    if (main && main !== from) {
      const latencyMs = main === 'Completed' ? ageMs : undefined;
      this.#moves.push({ serial: ++this.#serial, at: now, names, from: from ?? ARRIVAL, to: main, latencyMs });
    }
  }

  /** Forgets what is past the limits. */
  trim(now: number): void {
    for (const [key, { heardAt }] of this.histories) {
      if (this.histories.size <= this.#limits.requests && heardAt > now - this.#limits.ageMs) break;
      this.histories.delete(key);
    }
    this.#moves = this.#moves.slice(-this.#limits.moves).filter(({ at }) => at > now - WINDOW_MS);
  }
}
