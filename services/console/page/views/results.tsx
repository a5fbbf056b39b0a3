import type { JSX } from 'preact';
import type { ResultsView } from '../../src/protocol.ts';
import { count } from '../format.ts';
import { Figure } from '../parts/figure.tsx';
import { Empty, Heading, Panel } from '../parts/panel.tsx';
import { usePolled } from '../polling.ts';
import { linkTo, queryOf, type Route } from '../route.ts';

const COLUMNS = [
  ['Pass', 'pass', undefined],
  ['Fail', 'fail', 'Failed'],
  ['Warn', 'warn', 'backoff'],
  ['Error', 'error', 'Failed'],
  ['Skip', 'skip', undefined],
] as const;

interface SumsProps {
  by: 'policy' | 'namespace';
  sums: ResultsView['policies'];
  here: Route;
}

function Sums({ by, sums: { total, rows }, here }: SumsProps): JSX.Element {
  return (
    <Panel title={`By ${by}`} note={total > rows.length && `The worst ${count(rows.length)} of ${count(total)}`}>
      <table class="policies">
        <thead>
          <tr>
            <th>{by === 'policy' ? 'Policy' : 'Namespace'}</th>
            {COLUMNS.map(([title]) => (
              <th class="number">{title}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(({ name, summary }) => (
            <tr key={name}>
              <td class="subject">
                {name === '' ? (
                  'Cluster-scoped resources'
                ) : (
                  <a data-row href={linkTo({ ...here, [by]: name })}>
                    {name}
                  </a>
                )}
              </td>
              {COLUMNS.map(([title, status, tone]) => (
                <Figure name={title} text={count(summary[status])} tone={tone} />
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </Panel>
  );
}

export function Results({ here }: { here: Route }): JSX.Element {
  const { policy, namespace } = here;
  const { view, problem } = usePolled<ResultsView>(`results${queryOf({ policy, namespace })}`);
  const filters = [here.policy && `of ${here.policy}`, here.namespace && `in ${here.namespace}`].filter(Boolean);
  const note = `From the PolicyReports that you may list.${view?.checking ? ' Some namespaces are still being checked.' : ''}`;
  return (
    <>
      <Heading title={['Results', ...filters].join(' ')} note={note}>
        {filters.length > 0 && <a href={linkTo({ view: 'results' })}>Show all</a>}
      </Heading>
      {view && view.policies.total > 0 ? (
        <>
          <Sums by="policy" sums={view.policies} here={here} />
          <Sums by="namespace" sums={view.namespaces} here={here} />
        </>
      ) : (
        <section class="panel">
          <Empty title={problem ? 'The reports cannot be read' : view ? 'No results' : 'Loading…'} note={problem} />
        </section>
      )}
    </>
  );
}
