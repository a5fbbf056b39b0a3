import { finished } from 'node:stream/promises';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { isJSONRPCRequest, type JSONRPCMessage, type RequestId } from '@modelcontextprotocol/sdk/types.js';
import type { AnswersClient } from '@reeve/answers';
import { Wakeup } from '@reeve/runtime';
import { createServer } from './server.ts';
import { Subscriptions, tellOfChanges } from './subscriptions.ts';

/** A request that its client cancels is never answered. */
const DRAIN_MS = 30_000;

/** Knows which requests are still owed an answer. */
class DrainingTransport extends StdioServerTransport {
  readonly owed = new Set<RequestId | undefined>();
  readonly answered = new Wakeup();

  override onmessage = (message: JSONRPCMessage): void => {
    if (isJSONRPCRequest(message)) this.owed.add(message.id);
  };

  override async send(message: JSONRPCMessage): Promise<void> {
    await super.send(message);
    if (!('method' in message) && this.owed.delete(message.id)) this.answered.notify();
  }
}

/** Resolves once standard input has ended, and what was asked on it has been answered. */
export async function serveStdio(client: AnswersClient): Promise<void> {
  const subscriptions = new Subscriptions();
  const server = createServer(client, () => subscriptions);
  const transport = new DrainingTransport();
  const ended = new AbortController();
  await server.connect(transport);
  const tell = (uri: string): Promise<void> => server.server.sendResourceUpdated({ uri });
  void tellOfChanges(() => subscriptions.changed(client), tell, ended.signal);
  await finished(process.stdin);
  ended.abort();
  await transport.answered.until(() => transport.owed.size === 0, AbortSignal.timeout(DRAIN_MS)).catch(() => undefined);
  await server.close();
}
