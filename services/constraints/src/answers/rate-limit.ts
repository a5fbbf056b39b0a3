import { Refusal } from '@reeve/callers';
import type { MiddlewareHandler } from 'hono';
import type { ApiEnv } from '../api/app.ts';
import { budgets } from '../budgets.ts';

const BURST_SECONDS = 4;

/** Each user has a budget of their own. Zero means no limit. */
export function rateLimit(perSecond: number): MiddlewareHandler<ApiEnv> {
  const spend = budgets({ qps: perSecond, burst: BURST_SECONDS * perSecond });
  return (context, next) => {
    if (perSecond === 0 || spend(context.var.viewer.user.username)) return next();
    context.header('retry-after', '1');
    throw new Refusal(429, `more than ${perSecond} requests a second: try again in a moment`);
  };
}
