import { randomUUID } from 'node:crypto';
import { keepTrying, messageOf, Wakeup, type Logger } from '@reeve/runtime';
import type { ConnectionOptions, JetStreamClient, JetStreamManager, Msg, NatsConnection } from 'nats';
import { dial } from './dial.ts';

export interface BusOptions {
  /** `nats://USER:PASSWORD@HOST:PORT`; further servers may follow after commas. */
  url: string;
  user?: string;
  password?: string;
  caFile?: string;
  /** The CA's certificate itself, in place of `caFile`. */
  ca?: string;
  /** Shown in the server's list of connections. */
  name: string;
  log: Pick<Logger, 'info' | 'warn'>;
}

/** One connection, from when it opens until it is lost. */
export interface Session {
  connection: NatsConnection;
  stream: JetStreamClient;
  manager: JetStreamManager;
}

export class BusUnavailableError extends Error {}

const API_TIMEOUT_MS = 5_000;

/** The client ignores credentials in a URL, which is how people usually give them. */
function connectionOptions({ url, user, password, caFile, ca, name }: BusOptions): ConnectionOptions {
  const servers = url.split(',').map((each) => new URL(each));
  return {
    name,
    servers: servers.map(({ host }) => host),
    user: user ?? decodeURIComponent(servers[0]?.username ?? ''),
    pass: password ?? decodeURIComponent(servers[0]?.password ?? ''),
    tls: caFile || ca ? { caFile, ca } : servers[0]?.protocol === 'tls:' ? {} : undefined,
    // The client's own reconnection cannot be interrupted, and hides that a server may be back with empty storage.
    reconnect: false,
    // Its own resolver ignores search domains, and so would first ask outside the cluster for a Service's name.
    resolve: false,
    timeout: 3_000,
    pingInterval: 3_000,
    maxPingOut: 3,
    noAsyncTraces: true,
  };
}

/** A connection to NATS that is made in the background, and made again whenever it is lost. */
export class Bus {
  readonly log: BusOptions['log'];
  readonly #closing = new AbortController();
  readonly #changed = new Wakeup();
  readonly #running: Promise<void>;
  #session: Session | undefined;
  #problem = 'still connecting';

  constructor(options: BusOptions) {
    this.log = options.log;
    this.#running = this.#stayConnected(connectionOptions(options));
  }

  get connected(): boolean {
    return this.#session !== undefined;
  }

  /** Throws at once when there is no connection. */
  session(): Session {
    if (!this.#session) throw new BusUnavailableError(`NATS is not reachable: ${this.#problem}`);
    return this.#session;
  }

  /** Resolves when connected, or when the signal aborts: `session` then tells which. */
  async awaitConnection(signal: AbortSignal): Promise<void> {
    await this.#changed.until(() => this.connected, signal).catch(() => undefined);
  }

  /** Tells whoever listens now. Nothing is stored, and nothing is sent while NATS is away. */
  announce(subject: string, body: object): void {
    if (this.#session?.connection.isClosed() === false) this.#session.connection.publish(subject, JSON.stringify(body));
  }

  /** Hands over announcements until the signal aborts, across reconnections. */
  listen(subject: string, receive: (text: string) => void, signal: AbortSignal): Promise<void> {
    return this.#subscribe(subject, undefined, (message) => receive(message.string()), signal);
  }

  /** Asks whoever `serve`s the subject. The answer comes on a subject below it, which permissions can name. */
  async ask(subject: string, text: string, timeoutMs: number): Promise<string> {
    const { connection } = this.session();
    const reply = `${subject}.${randomUUID()}`;
    // The client's own `request` never settles if the connection closes meanwhile.
    const answers = connection.subscribe(reply, { max: 1, timeout: timeoutMs });
    try {
      connection.publish(subject, text, { reply });
      for await (const answer of answers) if (!answer.headers?.hasError) return answer.string();
      throw new BusUnavailableError(`nobody answers on ${subject}`);
    } finally {
      answers.unsubscribe();
    }
  }

  /** Answers questions until the signal aborts. Each goes to one of those who serve the subject. */
  serve(subject: string, answer: (text: string) => Promise<string>, signal: AbortSignal): Promise<void> {
    const receive = (message: Msg): void =>
      void answer(message.string())
        .then((text) => message.respond(text))
        .catch((error: unknown) =>
          this.log.warn({ subject, problem: messageOf(error) }, 'could not answer a question'),
        );
    return this.#subscribe(subject, 'servers', receive, signal);
  }

  async #subscribe(
    subject: string,
    queue: string | undefined,
    receive: (message: Msg) => void,
    signal: AbortSignal,
  ): Promise<void> {
    for (let ended: Session | undefined; !signal.aborted;) {
      await this.#changed.until(() => this.connected && this.#session !== ended, signal).catch(() => undefined);
      const session = (ended = this.#session);
      if (!session || session.connection.isClosed()) continue;
      const subscription = session.connection.subscribe(subject, {
        queue,
        callback: (error, message) => (error ? undefined : receive(message)),
      });
      await this.#changed.until(() => this.#session !== session, signal).catch(() => subscription.unsubscribe());
    }
  }

  /** Sends what is buffered, such as acknowledgements, if the server is there to take it. */
  async close(): Promise<void> {
    this.#closing.abort();
    const connection = this.#session?.connection;
    const giveUp = setTimeout(() => void connection?.close(), 1_000);
    await Promise.race([connection?.flush().catch(() => undefined), connection?.closed()]);
    clearTimeout(giveUp);
    await connection?.close();
    await this.#running;
  }

  async #stayConnected(options: ConnectionOptions): Promise<void> {
    const { signal } = this.#closing;
    const onError = (error: unknown): void => {
      const problem = messageOf(error);
      if (problem !== this.#problem) this.log.warn({ problem }, 'cannot connect to NATS');
      this.#problem = problem;
    };
    while (!signal.aborted) {
      const retry = { signal, onError, maxDelayMs: 500 };
      const connection = await keepTrying(() => dial(options), retry).catch(() => undefined);
      if (!connection || signal.aborted) return connection?.close();
      const jetstream = { timeout: API_TIMEOUT_MS, checkAPI: false };
      const manager = await connection.jetstreamManager(jetstream);
      this.#setSession({ connection, manager, stream: connection.jetstream(jetstream) });
      this.log.info({ server: connection.getServer(), version: connection.info?.version }, 'connected to NATS');
      const error = await connection.closed();
      this.#problem = error ? messageOf(error) : 'the connection was closed';
      this.#setSession(undefined);
    }
  }

  #setSession(session: Session | undefined): void {
    this.#session = session;
    this.#changed.notify();
  }
}
