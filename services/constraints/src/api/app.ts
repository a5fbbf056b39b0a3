import type { HttpBindings } from '@hono/node-server';
import { Refusal, type Authenticator } from '@reeve/callers';
import type { Privacy, Viewer } from '@reeve/constraints';
import { messageOf, type Runtime } from '@reeve/runtime';
import { Hono } from 'hono';

/** A route finds its caller in `context.var.viewer`, and turns a request down by throwing a `Refusal`. */
export type ApiEnv = { Bindings: HttpBindings; Variables: { viewer: Viewer } };
export type Api = Hono<ApiEnv>;

/** Whatever route is added to it, nobody reaches one without being known to the cluster. */
export function createApp(authenticator: Authenticator, privacy: Privacy, { log, metrics }: Runtime): Api {
  const responses = metrics.counter('constraints_responses_total', "The constraints API's HTTP responses", ['code']);
  return new Hono<ApiEnv>()
    .use(async (context, next) => {
      // Set afterwards, it would have the response copied through a stream.
      context.header('cache-control', 'no-store');
      await next();
      responses.inc({ code: context.res.status });
    })
    .use(async (context, next) => {
      context.set('viewer', privacy.viewerFor(await authenticator.userOf(context.req.raw.headers)));
      await next();
    })
    .notFound((context) => context.json({ error: `there is no ${context.req.method} ${context.req.path}` }, 404))
    .onError((error, context) => {
      if (error instanceof Refusal) {
        if (error.status === 401) context.header('www-authenticate', 'Bearer');
        return context.json({ error: error.message }, error.status);
      }
      log.warn({ path: context.req.path, problem: messageOf(error) }, 'could not answer');
      return context.json({ error: 'the constraints service could not answer: its log has the cause' }, 503);
    });
}
