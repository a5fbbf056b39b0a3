import {
  AnswersClient,
  checkQuestion,
  denialsQuestion,
  explainQuestion,
  MAX_BODY_MIB,
  parseLabels,
  queryQuestion,
  remediationQuestion,
} from '@reeve/answers';
import { Refusal } from '@reeve/callers';
import type { Runtime } from '@reeve/runtime';
import type { Context } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import type * as z from 'zod';
import type { Api, ApiEnv } from '../api/app.ts';
import type { Replica } from '../replica.ts';
import { checked } from './checked.ts';
import { answerDenials } from './denials.ts';
import { answerQuery, answerStatus } from './query.ts';
import { rateLimit } from './rate-limit.ts';

async function bodyOf<T>({ req }: Context, schema: z.ZodType<T>): Promise<T> {
  const refuse = (error: unknown): never => {
    throw error instanceof SyntaxError ? new Refusal(400, 'the body is not JSON') : error;
  };
  return checked(schema, await req.json().catch(refuse));
}

function withLabels({ labels: text, ...parameters }: Record<string, string>): object {
  const labels = text === undefined ? undefined : parseLabels(text);
  if (text !== undefined && !labels) throw new Refusal(400, 'labels: must be KEY=VALUE pairs, separated by commas');
  return { ...parameters, labels };
}

function onFirstUse<T>(load: () => Promise<T>): () => Promise<T> {
  let loaded: Promise<T> | undefined;
  return () => (loaded ??= load());
}

/** The questions' routes, and MCP, whose tools call those routes with the caller's own credentials. */
export function addAnswers(app: Api, replica: Replica, runtime: Runtime): void {
  const evaluating = onFirstUse(async () => new (await import('./evaluating.ts')).EvaluatingAnswers(replica, runtime));
  const endpoint = onFirstUse(async () => new (await import('@reeve/mcp')).HttpEndpoint());

  async function mcp({ req, env, var: { viewer } }: Context<ApiEnv>): Promise<Response> {
    // No page has a use for it, and this is MCP's guard against a rebound name.
    if (req.header('origin') !== undefined) throw new Refusal(403, 'MCP is not served to web pages');
    const closed = new AbortController();
    env.outgoing.once('close', () => closed.abort());
    const headers = [...req.raw.headers].filter(([name]) => !/^(content-|transfer-encoding)/.test(name));
    const client = new AnswersClient(async (path, init) => app.request(path, { ...init, headers }));
    const gone = AbortSignal.any([closed.signal, runtime.lifetime.signal]);
    return (await endpoint()).handle(req.raw, { username: viewer.user.username, client, gone });
  }

  const onError = (): never => {
    throw new Refusal(413, `the body is over ${MAX_BODY_MIB} MiB`);
  };
  app
    .use(rateLimit(replica.settings.apiRateLimit), bodyLimit({ maxSize: MAX_BODY_MIB * 2 ** 20, onError }))
    .get('/api/v1/query', async (context) =>
      context.json(
        await answerQuery(replica, context.var.viewer, checked(queryQuestion, withLabels(context.req.query()))),
      ),
    )
    .get('/api/v1/status', async (context) => context.json(await answerStatus(replica, context.var.viewer)))
    .get('/api/v1/denials', async (context) =>
      context.json(
        await answerDenials(replica, context.var.viewer, checked(denialsQuestion, context.req.query()).namespace),
      ),
    )
    .get('/api/v1/remediation', async (context) =>
      context.json(
        await (await evaluating()).remediation(context.var.viewer, checked(remediationQuestion, context.req.query())),
      ),
    )
    .post('/api/v1/explain', async (context) =>
      context.json(await (await evaluating()).explain(context.var.viewer, await bodyOf(context, explainQuestion))),
    )
    .post('/api/v1/check', async (context) =>
      context.json(await (await evaluating()).check(context.var.viewer, await bodyOf(context, checkQuestion))),
    )
    .all('/mcp', mcp);
}
