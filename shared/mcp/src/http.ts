import { randomUUID } from 'node:crypto';
import { WebStandardStreamableHTTPServerTransport as Transport } from '@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js';
import { ErrorCode, McpError } from '@modelcontextprotocol/sdk/types.js';
import { MAX_BODY_MIB, type AnswersClient } from '@reeve/answers';
import { Refusal } from '@reeve/callers';
import { LRUCache } from 'lru-cache';
import { createServer } from './server.ts';
import { Subscriptions, tellOfChanges } from './subscriptions.ts';

const SESSION_HEADER = 'mcp-session-id';
const MAX_STREAMS = 100;
const MAX_STREAMS_OF_USER = 10;

export interface Caller {
  username: string;
  client: AnswersClient;
  /** Aborts when the connection closes, or the service stops. */
  gone: AbortSignal;
}

/**
 * MCP over streamable HTTP. Each request gets a server of its own, so any replica can answer it. A session is only a
 * name under which a user's subscriptions are kept, on the replica that was sent them.
 */
export class HttpEndpoint {
  readonly #subscriptions = new LRUCache<string, Subscriptions>({ max: 1_000, ttl: 600_000, updateAgeOnGet: true });
  readonly #streams = new Set<Caller>();

  async handle(request: Request, caller: Caller): Promise<Response> {
    const session = request.headers.get(SESSION_HEADER);
    const key = JSON.stringify([caller.username, session?.slice(0, 64)]);
    if (request.method === 'DELETE') this.#subscriptions.delete(key);
    const server = createServer(caller.client, () => {
      if (session === null)
        throw new McpError(ErrorCode.InvalidRequest, `a subscription needs the header ${SESSION_HEADER}`);
      const subscriptions = this.#subscriptions.get(key) ?? new Subscriptions();
      this.#subscriptions.set(key, subscriptions);
      return subscriptions;
    });
    const transport = new Transport({ enableJsonResponse: true, maxRequestBodySize: MAX_BODY_MIB * 2 ** 20 });
    await server.connect(transport);
    if (request.method !== 'GET') {
      const response = await transport.handleRequest(request).finally(() => server.close());
      if (session === null && response.ok) response.headers.set(SESSION_HEADER, randomUUID());
      return response;
    }
    this.#takePlace(caller);
    const changed = async (): Promise<string[]> => (await this.#subscriptions.get(key)?.changed(caller.client)) ?? [];
    const response = await transport.handleRequest(request);
    void tellOfChanges(changed, (uri) => server.server.sendResourceUpdated({ uri }), caller.gone).finally(() => {
      this.#streams.delete(caller);
      return server.close();
    });
    return response;
  }

  #takePlace(caller: Caller): void {
    const own = [...this.#streams].filter(({ username }) => username === caller.username);
    if (own.length >= MAX_STREAMS_OF_USER || this.#streams.size >= MAX_STREAMS)
      throw new Refusal(429, 'too many streams of notifications are open');
    this.#streams.add(caller);
  }
}
