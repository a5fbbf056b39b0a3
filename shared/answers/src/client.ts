import * as z from 'zod';
import {
  checkAnswer,
  denialsAnswer,
  explainAnswer,
  queryAnswer,
  remediationAnswer,
  statusAnswer,
  type CheckAnswer,
  type DenialsAnswer,
  type ExplainAnswer,
  type QueryAnswer,
  type RemediationAnswer,
  type StatusAnswer,
} from './answers.ts';
import {
  MAX_BODY_MIB,
  type CheckQuestion,
  type ExplainQuestion,
  type QueryQuestion,
  type RemediationQuestion,
} from './questions.ts';

const PATIENCE_MS = 120_000;

/** Makes one request as some user. `path` begins with a slash. */
export type Send = (path: string, init: Pick<RequestInit, 'method' | 'body'>) => Promise<Response>;

/** The service's refusal, in its own words. */
export class AnswerError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** Both are asked for anew for each request, since a credential may be short-lived. */
export function sendingTo(origin: () => Promise<string>, credentials: () => Promise<Record<string, string>>): Send {
  return async (path, init) => {
    const url = new URL(path, await origin());
    const headers = await credentials();
    return fetch(url, { ...init, headers, redirect: 'error', signal: AbortSignal.timeout(PATIENCE_MS) }).catch(
      (cause: unknown) => {
        throw new Error(`the constraints service at ${url.origin} does not answer`, { cause });
      },
    );
  };
}

export class AnswersClient {
  readonly #send: Send;

  constructor(send: Send) {
    this.#send = send;
  }

  query({ labels, ...question }: QueryQuestion): Promise<QueryAnswer> {
    const terms = labels && Object.entries(labels).map((pair) => pair.join('='));
    return this.#get('query', { ...question, labels: terms?.join(',') }, queryAnswer);
  }

  status(): Promise<StatusAnswer> {
    return this.#get('status', {}, statusAnswer);
  }

  denials(namespace: string): Promise<DenialsAnswer> {
    return this.#get('denials', { namespace }, denialsAnswer);
  }

  remediation(question: RemediationQuestion): Promise<RemediationAnswer> {
    return this.#get('remediation', question, remediationAnswer);
  }

  explain(question: ExplainQuestion): Promise<ExplainAnswer> {
    return this.#post('explain', question, explainAnswer);
  }

  check(question: CheckQuestion): Promise<CheckAnswer> {
    return this.#post('check', question, checkAnswer);
  }

  /** What the service says of itself. */
  about(topic: 'health' | 'capabilities'): Promise<Record<string, unknown>> {
    return this.#get(topic, {}, z.record(z.string(), z.unknown()));
  }

  #get<T>(route: string, parameters: Record<string, string | undefined>, schema: z.ZodType<T>): Promise<T> {
    const given = Object.entries(parameters).filter((pair): pair is [string, string] => pair[1] !== undefined);
    return this.#ask(`${route}?${new URLSearchParams(given).toString()}`, { method: 'GET' }, schema);
  }

  async #post<T>(route: string, question: object, schema: z.ZodType<T>): Promise<T> {
    const body = JSON.stringify(question);
    // The service would close the connection on it, and its reason could be lost.
    if (Buffer.byteLength(body) > MAX_BODY_MIB * 2 ** 20)
      throw new AnswerError(413, `the request is over ${MAX_BODY_MIB} MiB`);
    return this.#ask(route, { method: 'POST', body }, schema);
  }

  async #ask<T>(route: string, init: Parameters<Send>[1], schema: z.ZodType<T>): Promise<T> {
    const response = await this.#send(`/api/v1/${route}`, init);
    const body: unknown = await response.json().catch(() => undefined);
    if (!response.ok) {
      const reason = z.object({ error: z.string() }).safeParse(body).data?.error;
      throw new AnswerError(response.status, reason ?? `the constraints service answered ${response.status}`);
    }
    const answer = schema.safeParse(body);
    if (!answer.success)
      throw new Error(`the constraints service's answer cannot be read: ${z.prettifyError(answer.error)}`);
    return answer.data;
  }
}
