import type { HttpBindings } from '@hono/node-server';
import type { RequestInspector } from '@reeve/requests';
import { pause, type Runtime } from '@reeve/runtime';
import { Hono, type Context } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { stream } from 'hono/streaming';
import * as z from 'zod';
import { FeedPlaces } from './access/feed-places.ts';
import { Permissions } from './access/permissions.ts';
import { Refusal } from '@reeve/callers';
import type { Reviews } from './access/reviews.ts';
import { proofSchema, SignIn } from './access/sign-in.ts';
import { visibleTo, type Visible } from './access/visible.ts';
import type { Board } from './board/board.ts';
import type { ConstraintsSource } from './constraints.ts';
import { frameOf } from './frame.ts';
import { MAX_SEARCH_LENGTH, PAGE_SIZE, type Focus } from './protocol.ts';
import type { Census } from './reports/census.ts';
import { resultsFor } from './reports/results-view.ts';

const MAX_BODY_BYTES = 64 * 1024;
/** A reader that takes longer over one frame is cut off, which frees its place. */
const WRITE_PATIENCE_MS = 10_000;
const FRAME_PAUSE_MS = 500;

const focusSchema = z
  .object({
    state: z.string(),
    policy: z.string(),
    namespace: z.string(),
    search: z.string().max(MAX_SEARCH_LENGTH),
    page: z.coerce.number().int().positive(),
    request: z.string(),
  })
  .partial();
const retrySchema = z.object({ requests: z.array(z.string()).min(1).max(PAGE_SIZE) });

function checked<T>(schema: z.ZodType<T>, value: unknown): T {
  const parsed = schema.safeParse(value);
  if (!parsed.success) throw new Refusal(400, z.prettifyError(parsed.error));
  return parsed.data;
}

async function bodyOf<T>({ req }: Context, schema: z.ZodType<T>): Promise<T> {
  const refuse = (): never => {
    throw new Refusal(400, 'the body is not JSON');
  };
  return checked(schema, await req.json().catch(refuse));
}

/** Never a cookie: a browser adds nothing by itself, so neither another site nor a rebound name can act as the user. */
function credentialOf({ req }: Context): string {
  const credential = /^Bearer (\S+)$/i.exec(req.header('authorization') ?? '')?.[1];
  if (!credential) throw new Refusal(401, 'sign in first');
  return credential;
}

export interface ApiSources {
  board: Board;
  inspector: RequestInspector;
  reviews: Reviews;
  census: () => Promise<Census>;
  constraints: ConstraintsSource;
}

/** The routes under `/api`. */
export function createApi({ board, inspector, reviews, census, constraints }: ApiSources, runtime: Runtime): Hono {
  const { log, metrics, lifetime } = runtime;
  const signIn = new SignIn(reviews);
  const permissions = new Permissions(reviews);
  const retries = metrics.counter('console_retries_total', 'Requests that were retried from the console');
  const feeds = new FeedPlaces();
  metrics.gauge('console_feeds', 'Pages that are following the live feed', [], (gauge) => gauge.set(feeds.taken));

  async function look(context: Context, focus: Focus): Promise<Visible> {
    const user = await signIn.userOf(credentialOf(context));
    return visibleTo(user, await board.picture(), permissions, focus);
  }

  async function live(context: Context): Promise<Response> {
    const focus = checked(focusSchema, context.req.query());
    const { username } = await signIn.userOf(credentialOf(context));
    let lastMove: number | undefined;
    // Only the text outlives this call, so a feed that waits holds no picture.
    async function nextLine(): Promise<string> {
      const visible = await look(context, focus);
      const latest = visible.moves.at(-1)?.serial ?? 0;
      const frame = await frameOf(visible, focus, lastMove ?? latest, inspector);
      lastMove = latest;
      return JSON.stringify(frame);
    }

    let line = await nextLine();
    const leave = feeds.take(username);
    context.header('content-type', 'application/x-ndjson');
    context.header('x-accel-buffering', 'no');
    return stream(context, async (feed) => {
      // At once, since a page opens another feed whenever its filters change.
      feed.onAbort(leave);
      const cutOff = (): void => {
        feed.abort();
        (context.env as HttpBindings).outgoing.destroy();
      };
      try {
        for (; !feed.aborted && !lifetime.signal.aborted; line = await nextLine()) {
          const deadline = setTimeout(cutOff, WRITE_PATIENCE_MS).unref();
          await feed.writeln(line).finally(() => clearTimeout(deadline));
          await pause(FRAME_PAUSE_MS, lifetime.signal);
        }
      } catch {
        // The feed ends. The page asks again, and that answer gives the reason.
      } finally {
        leave();
      }
    });
  }

  async function results(context: Context): Promise<Response> {
    const user = await signIn.userOf(credentialOf(context));
    return context.json(await resultsFor(user, await census(), permissions, checked(focusSchema, context.req.query())));
  }

  async function retry(context: Context): Promise<Response> {
    await signIn.userOf(credentialOf(context));
    const { requests } = await bodyOf(context, retrySchema);
    const visible = await look(context, { request: requests[0] });
    const rows = visible.rows.filter(({ id }) => requests.includes(id));
    // A request that the user may not see gets the same answer as one that does not exist.
    if (rows.length === 0) throw new Refusal(404, 'there is no such request');
    if ((await visible.retriable(rows)).size < rows.length) {
      throw new Refusal(403, "retrying needs the verb update on updaterequests.kyverno.io in the trigger's namespace");
    }
    let retried = 0;
    for (const { names } of rows) {
      if ((await inspector.retry(names.key)) === 0) continue;
      log.info({ user: visible.user, request: names.key }, 'retried');
      retries.inc();
      retried++;
    }
    return context.json({ retried });
  }

  const onError = (): never => {
    throw new Refusal(413, `the body is over ${MAX_BODY_BYTES} bytes`);
  };
  return new Hono()
    .use(bodyLimit({ maxSize: MAX_BODY_BYTES, onError }))
    .post('/challenges', (context) => context.json({ challenge: signIn.challenge() }))
    .post('/tickets', async (context) => context.json(await signIn.ticketFor(await bodyOf(context, proofSchema))))
    .post('/passes', async (context) => {
      const { ticket } = await bodyOf(context, z.object({ ticket: z.string() }));
      return context.json({ pass: signIn.passFor(ticket) });
    })
    .post('/sign-out', (context) => {
      signIn.signOut(credentialOf(context));
      return context.json({});
    })
    .get('/live', live)
    .get('/results', results)
    .get('/constraints', async (context) => {
      const user = await signIn.userOf(credentialOf(context));
      return context.json(await constraints(user, checked(focusSchema, context.req.query()).namespace));
    })
    .post('/retry', retry);
}
