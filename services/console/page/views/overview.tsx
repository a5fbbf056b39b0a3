import type { JSX } from 'preact';
import type { Frame, PolicyFigures } from '../../src/protocol.ts';
import { count, pathOf, plural, span, sum, timeOfDay } from '../format.ts';
import { Bars } from '../parts/bars.tsx';
import { Flow } from '../parts/flow.tsx';
import { Empty, Heading, Panel } from '../parts/panel.tsx';
import { linkTo } from '../route.ts';

const MOST_SHOWN = 4;

function summaryOf({ counts, problem, checking, cluster }: Frame, policies: number): string {
  const { Failed = 0, Pending = 0, Processing = 0 } = counts;
  const where = cluster ? '' : ' in the namespaces that you may see';
  if (Failed > 0)
    return `${plural(Failed, 'request is', 'requests are')} failing${where}, from ${plural(policies, 'policy', 'policies')}.`;
  if (problem || checking) return 'No failure is known so far.';
  if (Pending + Processing > 0)
    return `Nothing is failing${where}, and ${plural(Pending + Processing, 'request is', 'requests are')} under way.`;
  return `Nothing is failing or waiting${where}.`;
}

function Trouble({ figures: { key, policy, backoff, parked, cause } }: { figures: PolicyFigures }): JSX.Element {
  return (
    <a class="trouble" data-row href={linkTo({ view: 'requests', state: 'Failed', policy: key })}>
      <b>{pathOf(policy)}</b>
      {parked > 0 && (
        <span class="badge" data-tone="Failed">
          {count(parked)} parked
        </span>
      )}
      {backoff > 0 && (
        <span class="badge" data-tone="backoff">
          {count(backoff)} in backoff
        </span>
      )}
      <p class="clamped">{cause}</p>
    </a>
  );
}

export function Overview({ frame }: { frame: Frame }): JSX.Element {
  const { activity, policies, listeningSince } = frame;
  const failing = policies.filter(({ backoff, parked }) => backoff + parked > 0);
  const figures = {
    Completed: count(sum(activity.completed)),
    'Failed attempts': count(sum(activity.failed)),
    Median: activity.latency ? span(activity.latency.median) : '–',
    p95: activity.latency ? span(activity.latency.p95) : '–',
  };
  return (
    <>
      <Heading title="Overview" note={summaryOf(frame, failing.length)} />
      <Panel title="UpdateRequests" note={<a href={linkTo({ view: 'machines' })}>Full statechart</a>}>
        <Flow frame={frame} />
        <footer>
          Arrows count the last five minutes, and Completed the last hour. Listening since {timeOfDay(listeningSince)}.
        </footer>
      </Panel>
      <div class="columns">
        <Panel
          title="Needs attention"
          note={failing.length > MOST_SHOWN && <a href={linkTo({ view: 'policies' })}>All {failing.length} policies</a>}
        >
          {failing.slice(0, MOST_SHOWN).map((each) => (
            <Trouble key={each.key} figures={each} />
          ))}
          {failing.length === 0 && (
            <Empty title="No failures" note="A request shows here from its first failed attempt." />
          )}
        </Panel>
        <Panel title="Throughput and latency" note="Last five minutes">
          <dl class="figures">
            {Object.entries(figures).map(([name, value]) => (
              <div>
                <dt>{name}</dt>
                <dd>{value}</dd>
              </div>
            ))}
          </dl>
          <Bars activity={activity} />
        </Panel>
      </div>
    </>
  );
}
