import type { Server } from 'node:http';
import { serveStatic } from '@hono/node-server/serve-static';
import { createAppServer, Refusal } from '@reeve/callers';
import { messageOf, packagedFolder, type Runtime } from '@reeve/runtime';
import { Hono } from 'hono';
import { secureHeaders } from 'hono/secure-headers';

const SELF = ["'self'"];
const NONE = ["'none'"];
const contentSecurityPolicy = {
  defaultSrc: NONE,
  scriptSrc: SELF,
  styleSrc: SELF,
  imgSrc: SELF,
  connectSrc: SELF,
  baseUri: NONE,
  formAction: NONE,
  frameAncestors: NONE,
};

/** Serves the page to anyone, since it holds no data, and the API under `/api`. */
export function createConsoleServer(api: Hono, { log, metrics }: Runtime): Server {
  const responses = metrics.counter('console_responses_total', "The console's HTTP responses", ['code']);
  const app = new Hono()
    .use(secureHeaders({ contentSecurityPolicy, strictTransportSecurity: false, xFrameOptions: 'DENY' }))
    .use(async (context, next) => {
      await next();
      const isHashed = context.req.path.startsWith('/assets/') && context.res.ok;
      context.header('cache-control', isHashed ? 'max-age=31536000, immutable' : 'no-store');
      responses.inc({ code: context.res.status });
    })
    .route('/api', api)
    .get('*', serveStatic({ root: packagedFolder('console') }))
    .onError((error, context) => {
      if (error instanceof Refusal) return context.json({ error: error.message }, error.status);
      log.warn({ path: context.req.path, problem: messageOf(error) }, 'could not answer');
      return context.json(
        { error: 'the console cannot reach the API server, NATS or the constraints service: its log has the cause' },
        503,
      );
    });
  return createAppServer(app);
}
