import type { JSX } from 'preact';
import type { Frame, ScheduleRow } from '../../src/protocol.ts';
import { ago, due, pathOf } from '../format.ts';
import { Panel } from './panel.tsx';

/** A run takes a moment, and its record another. */
const LATE_MS = 60_000;

function Row({ row, now }: { row: ScheduleRow; now: number }): JSX.Element {
  const { policy, schedule, lastRun, nextRun, obstacle } = row;
  const isLate = nextRun !== undefined && nextRun < now - LATE_MS;
  const next = nextRun === undefined ? 'never' : isLate ? `was due ${ago(nextRun, now)}` : due(nextRun, now);
  return (
    <tr>
      <td class="subject">
        <b>{pathOf(policy)}</b>
        <small>{policy.kind}</small>
      </td>
      <td>
        <code>{schedule}</code>
      </td>
      <td>{lastRun === undefined ? 'not run yet' : `ran ${ago(lastRun, now)}`}</td>
      <td>
        {next}
        {obstacle && <small>{obstacle}</small>}
      </td>
    </tr>
  );
}

export function Schedules({ frame: { schedules, now } }: { frame: Frame }): JSX.Element | null {
  if (schedules.length === 0) return null;
  return (
    <Panel title="Cleanup schedules" note="In UTC">
      <table class="schedules">
        <thead>
          <tr>
            {['Policy', 'Schedule', 'Last run', 'Next run'].map((name) => (
              <th>{name}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {schedules.map((row) => (
            <Row key={`${row.policy.kind} ${pathOf(row.policy)}`} row={row} now={now} />
          ))}
        </tbody>
      </table>
    </Panel>
  );
}
