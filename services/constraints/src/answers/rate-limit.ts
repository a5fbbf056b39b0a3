import { Refusal } from '@reeve/callers';
import { RateLimiter } from '@reeve/kube';
import type { MiddlewareHandler } from 'hono';
import { LRUCache } from 'lru-cache';
import type { ApiEnv } from '../api/app.ts';

const BURST_SECONDS = 4;

/** Each user has a budget of their own. Zero means no limit. */
export function rateLimit(perSecond: number): MiddlewareHandler<ApiEnv> {
  const budgets = new LRUCache<string, RateLimiter>({ max: 10_000 });
  return (context, next) => {
    if (perSecond === 0) return next();
    const { username } = context.var.viewer.user;
    const budget = budgets.get(username) ?? new RateLimiter({ qps: perSecond, burst: BURST_SECONDS * perSecond });
    budgets.set(username, budget);
    if (budget.reserve(performance.now()) === 0) return next();
    budget.release();
    context.header('retry-after', '1');
    throw new Refusal(429, `more than ${perSecond} requests a second: try again in a moment`);
  };
}
