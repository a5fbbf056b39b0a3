import { ErrorCode, NatsError } from 'nats';
import type { Bus, Session } from './bus.ts';

/** JetStream's `err_code` values. */
export const JetStreamCode = {
  consumerNotFound: 10014,
  noMessageFound: 10037,
  sequenceNotFound: 10043,
  deleteFailed: 10057,
  streamNotFound: 10059,
  wrongLastSequence: 10071,
  storeFailed: 10077,
} as const;

export function hasCode(error: unknown, ...codes: number[]): error is NatsError {
  return error instanceof NatsError && codes.includes(error.api_error?.err_code ?? 0);
}

/** The stream or bucket belongs to another format or layout. Trying again will not help. */
export class IncompatibleStreamError extends Error {}

/** A description says what a stream or bucket holds, and in which format. */
export function requireDescription(what: string, found: string | undefined, needed: string): void {
  if (found === needed) return;
  throw new IncompatibleStreamError(`${what} holds ${JSON.stringify(found ?? '')}, and this service needs "${needed}"`);
}

/** The client's errors are bare codes such as "503" and "TIMEOUT". */
function explain(error: unknown, what: string): unknown {
  if (!(error instanceof NatsError)) return error;
  const description = error.api_error?.description;
  const silent = error.code === (ErrorCode.NoResponders as string) ? 'JetStream is not answering' : 'no answer in time';
  const reason = description ?? (/^(503|TIMEOUT)$/.test(error.code) ? silent : error.message);
  const full = hasCode(error, JetStreamCode.storeFailed) && /maximum (messages|bytes)/.test(reason);
  return new Error(`NATS: ${what}${full ? ' is full' : ''}: ${reason}`, { cause: error });
}

/**
 * Something that must exist on the server. It is set up before its first use in each session, and again after any
 * failure, since the server may have lost it.
 */
export class Provisioned<T> {
  readonly #bus: Bus;
  readonly #what: string;
  readonly #setUp: (session: Session) => Promise<T>;
  #current: { session: Session; value: Promise<T> } | undefined;

  constructor(bus: Bus, what: string, setUp: (session: Session) => Promise<T>) {
    this.#bus = bus;
    this.#what = what;
    this.#setUp = setUp;
  }

  async use<U>(action: (value: T, session: Session) => Promise<U>): Promise<U> {
    const session = this.#bus.session();
    if (this.#current?.session !== session) this.#current = { session, value: this.#setUp(session) };
    const current = this.#current;
    try {
      return await action(await current.value, session);
    } catch (error) {
      if (this.#current === current) this.#current = undefined;
      throw explain(error, this.#what);
    }
  }
}
