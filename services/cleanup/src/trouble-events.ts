import type { PolicyEvent } from '@reeve/events';

const MAX_EVENTS = 10;
/** How long the API server keeps an Event by default, so a trouble that lasts is told again when its Event has gone. */
const PERIOD_MS = 3_600_000;
const OVERFLOW = `more than ${MAX_EVENTS} failures within an hour: the log of the cleanup service has the rest`;

/** For one policy. In an hour it records each trouble once, up to a limit, and then one Event that says there are more. */
export function boundTroubleEvents(record: (event: PolicyEvent) => void): (event: PolicyEvent) => void {
  const told = new Set<string>();
  let since = -Infinity;
  return (event) => {
    if (performance.now() - since >= PERIOD_MS) {
      since = performance.now();
      told.clear();
    }
    if (told.has(event.note) || told.size > MAX_EVENTS) return;
    told.add(event.note);
    record(told.size > MAX_EVENTS ? { ...event, related: undefined, note: OVERFLOW } : event);
  };
}
