import { backgroundRules, isNewVersion, isReady, type PolicyCache } from '@reeve/policies';

/** With admission down, a policy never becomes Ready, and its background work must not wait for ever. */
const READY_PATIENCE_MS = 5_000;

/**
 * Calls `queue` when a policy's requests are due. That is once the webhooks cover its new version: a trigger created
 * between an earlier listing and then would be seen by neither.
 */
export function onPolicyDue(policies: PolicyCache, queue: (key: string) => void, signal: AbortSignal): void {
  const timers = new Map<string, NodeJS.Timeout>();
  const queueNow = (key: string): void => {
    clearTimeout(timers.get(key));
    timers.delete(key);
    queue(key);
  };
  policies.subscribe((current, previous) => {
    if (!current) return previous && queueNow(previous.key);
    const changed = isNewVersion(current, previous);
    if (isReady(current)) {
      if (changed || !previous || !isReady(previous)) queueNow(current.key);
    } else if (changed && !timers.has(current.key)) {
      timers.set(
        current.key,
        setTimeout(() => queueNow(current.key), READY_PATIENCE_MS),
      );
    }
  }, signal);
  signal.addEventListener('abort', () => timers.forEach((timer) => clearTimeout(timer)));
}

/** Calls `queue` for each policy that an exception named before it changed or went, since more triggers may now apply. */
export function onExceptionLifted(policies: PolicyCache, queue: (key: string) => void, signal: AbortSignal): void {
  policies.subscribeToExceptions((_, previous) => {
    const exception = previous?.compiled;
    for (const { key, ref, compiled } of exception ? policies.all() : [])
      if (backgroundRules(compiled).some((rule) => exception?.covers(ref, rule))) queue(key);
  }, signal);
}
