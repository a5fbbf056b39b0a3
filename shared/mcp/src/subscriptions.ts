import { createHash } from 'node:crypto';
import { ErrorCode, McpError } from '@modelcontextprotocol/sdk/types.js';
import { AnswerError, type AnswersClient } from '@reeve/answers';
import { pause } from '@reeve/runtime';
import { readResource } from './resources.ts';

const MAX_SUBSCRIPTIONS = 20;
const LOOK_EVERY_MS = 2_000;
const CLOCKS = new Set(['generatedAt', 'last_observed', 'timestamp']);

async function digestOf(client: AnswersClient, uri: string): Promise<string> {
  const text = JSON.stringify(await readResource(client, uri), (key, value: unknown) =>
    CLOCKS.has(key) ? undefined : value,
  );
  return createHash('sha256').update(text).digest('base64');
}

/**
 * The resources that one client follows. They are read again as that client and compared, so a notification tells of
 * nothing that a read would not.
 */
export class Subscriptions {
  readonly #digests = new Map<string, string>();

  /** Rejects for a resource that the client may not read. */
  async add(client: AnswersClient, uri: string): Promise<void> {
    const digest = await digestOf(client, uri);
    if (this.#digests.size >= MAX_SUBSCRIPTIONS && !this.#digests.has(uri))
      throw new McpError(ErrorCode.InvalidRequest, `a client can subscribe to ${MAX_SUBSCRIPTIONS} resources`);
    this.#digests.set(uri, digest);
  }

  remove(uri: string): void {
    this.#digests.delete(uri);
  }

  /** Those that differ from the last look. One that cannot be read for now is looked at again the next time. */
  async changed(client: AnswersClient): Promise<string[]> {
    const changed: string[] = [];
    for (const [uri, before] of [...this.#digests]) {
      const now = await digestOf(client, uri).catch((error: unknown) =>
        error instanceof AnswerError && [403, 404].includes(error.status) ? 'gone' : before,
      );
      if (now === before || !this.#digests.has(uri)) continue;
      this.#digests.set(uri, now);
      changed.push(uri);
    }
    return changed;
  }
}

/** Until the signal aborts. */
export async function tellOfChanges(
  changed: () => Promise<string[]>,
  tell: (uri: string) => Promise<void>,
  signal: AbortSignal,
): Promise<void> {
  while (!signal.aborted) {
    // A client that has gone is noticed by its transport.
    for (const uri of await changed()) await tell(uri).catch(() => undefined);
    await pause(LOOK_EVERY_MS, signal);
  }
}
