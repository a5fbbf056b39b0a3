import type { JSX } from 'preact';
import type { Activity } from '../../src/protocol.ts';
import { plural, sum } from '../format.ts';

/** Completions over the window, with the failed attempts on top. */
export function Bars({ activity: { completed, failed } }: { activity: Activity }): JSX.Element {
  const most = Math.max(4, ...completed.map((done, index) => done + (failed[index] ?? 0)));
  const height = (value = 0): string => (value > 0 ? `max(2px, ${(value / most) * 100}%)` : '0');
  const describe = (done = 0, lost = 0): string => `${done} completed, ${plural(lost, 'failed attempt')}`;
  return (
    <div class="bars" role="img" aria-label={describe(sum(completed), sum(failed))}>
      {completed.map((done, index) => (
        <span title={describe(done, failed[index])}>
          <i data-tone="Failed" style={{ height: height(failed[index]) }} />
          <i data-tone="Completed" style={{ height: height(done) }} />
        </span>
      ))}
    </div>
  );
}
