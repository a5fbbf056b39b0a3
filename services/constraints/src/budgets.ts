import { RateLimiter } from '@reeve/kube';
import { LRUCache } from 'lru-cache';

const MAX_KEYS = 10_000;

/** A token bucket for each key. The function that it returns spends a token if there is one, and never waits. */
export function budgets(limit: { qps: number; burst: number }): (key: string) => boolean {
  const limiters = new LRUCache<string, RateLimiter>({ max: MAX_KEYS, memoMethod: () => new RateLimiter(limit) });
  return (key) => {
    const limiter = limiters.memo(key);
    if (limiter.reserve(performance.now()) === 0) return true;
    limiter.release();
    return false;
  };
}
