import type { JSX } from 'preact';
import type { Frame, PolicyFigures } from '../../src/protocol.ts';
import { count, pathOf, span, sum } from '../format.ts';
import { Bars } from '../parts/bars.tsx';
import { Figure } from '../parts/figure.tsx';
import { Empty, Heading } from '../parts/panel.tsx';
import { Schedules } from '../parts/schedules.tsx';
import { linkTo } from '../route.ts';

function Row({ figures }: { figures: PolicyFigures }): JSX.Element {
  const { key, policy, pending, backoff, parked, completed, latency } = figures;
  return (
    <tr>
      <td class="subject">
        <a data-row href={linkTo({ view: 'requests', policy: key })}>
          {pathOf(policy)}
        </a>
        <small>{policy.kind}</small>
      </td>
      <Figure name="Pending" text={count(pending)} />
      <Figure name="Backoff" text={count(backoff)} tone="backoff" />
      <Figure name="Parked" text={count(parked)} tone="Failed" />
      <Figure name="Completed" text={count(sum(completed))} />
      <Figure name="Median" text={latency ? span(latency.median) : '–'} />
      <Figure name="p95" text={latency ? span(latency.p95) : '–'} />
      <td class="trend">
        <Bars activity={figures} />
      </td>
    </tr>
  );
}

export function Policies({ frame }: { frame: Frame }): JSX.Element {
  const { policies } = frame;
  return (
    <>
      <Heading
        title="Policies"
        note="Those with background work. Completions and latency cover the last five minutes."
      />
      <section class="panel">
        {policies.length === 0 ? (
          <Empty title="No background work lately" note="A policy shows here once it has a request." />
        ) : (
          <table class="policies">
            <thead>
              <tr>
                <th>Policy</th>
                {['Pending', 'Backoff', 'Parked', 'Completed', 'Median', 'p95'].map((name) => (
                  <th class="number">{name}</th>
                ))}
                <th class="trend">Throughput</th>
              </tr>
            </thead>
            <tbody>
              {policies.map((figures) => (
                <Row key={figures.key} figures={figures} />
              ))}
            </tbody>
          </table>
        )}
      </section>
      <Schedules frame={frame} />
    </>
  );
}
