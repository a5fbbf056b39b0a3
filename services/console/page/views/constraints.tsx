import type { JSX } from 'preact';
import type { ConstrainedNamespaces, ConstraintsView, NamespaceConstraints } from '../../src/protocol.ts';
import { ago, count, plural } from '../format.ts';
import { Figure } from '../parts/figure.tsx';
import { Empty, Heading, Panel } from '../parts/panel.tsx';
import { usePolled } from '../polling.ts';
import { linkTo, queryOf, type Route } from '../route.ts';

const TONES = { Critical: 'Failed', Warning: 'backoff', Info: 'Pending' };

function Namespaces({ namespaces }: ConstrainedNamespaces): JSX.Element {
  return (
    <Panel title="Namespaces">
      {namespaces.length === 0 ? (
        <Empty title="No constraints" note="None applies in a namespace that you may ask about." />
      ) : (
        <table class="policies">
          <thead>
            <tr>
              <th>Namespace</th>
              {Object.keys(TONES).map((title) => (
                <th class="number">{title}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {namespaces.map(({ namespace, criticalCount, warningCount, infoCount }) => (
              <tr key={namespace}>
                <td class="subject">
                  <a data-row href={linkTo({ view: 'constraints', namespace })}>
                    {namespace}
                  </a>
                </td>
                <Figure name="Critical" text={count(criticalCount)} tone={TONES.Critical} />
                <Figure name="Warning" text={count(warningCount)} tone={TONES.Warning} />
                <Figure name="Info" text={count(infoCount)} />
              </tr>
            ))}
          </tbody>
        </table>
      )}
    </Panel>
  );
}

function Denials({ denials }: NamespaceConstraints): JSX.Element {
  return (
    <Panel title="Recent denials" note="By Reeve's policies, in the last hour">
      {denials.length === 0 ? (
        <Empty title="Nothing was refused" />
      ) : (
        <table class="constraints">
          <thead>
            <tr>
              <th class="subject">Object</th>
              <th class="brief">When</th>
              <th>Refused by</th>
            </tr>
          </thead>
          <tbody>
            {denials.map(({ at, operation, kind, name, owner, causes }) => (
              <tr key={`${at} ${kind} ${name}`}>
                <td>
                  <b>{`${kind} ${name}`}</b>
                  <small>{owner ? `${operation} for ${owner}` : operation}</small>
                </td>
                <td>{ago(Date.parse(at), Date.now())}</td>
                <td>
                  {causes.length === 0 && 'A rule that no longer applies'}
                  {causes.map(({ constraint, message }) => (
                    <div>
                      {constraint}
                      <small>{message}</small>
                    </div>
                  ))}
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
    </Panel>
  );
}

function Applying({ constraints, detailLevel }: NamespaceConstraints): JSX.Element {
  return (
    <Panel title="What applies" note={`Your level of detail: ${detailLevel}`}>
      {constraints.length === 0 ? (
        <Empty title="No constraints" />
      ) : (
        <table class="constraints">
          <thead>
            <tr>
              <th class="subject">Constraint</th>
              <th class="brief">Severity</th>
              <th>What it does</th>
            </tr>
          </thead>
          <tbody>
            {constraints.map(({ uid, name, source, severity, effect, summary, affectedWorkloadCount }) => (
              <tr key={uid}>
                <td>
                  <b>{name}</b>
                  <small>{source.kind}</small>
                </td>
                <td>
                  <span data-tone={TONES[severity]}>{severity}</span>
                  <small>{effect}</small>
                </td>
                <td>
                  {summary}
                  <small>{`Applies to ${plural(affectedWorkloadCount, 'workload')}`}</small>
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
    </Panel>
  );
}

export function Constraints({ here: { namespace } }: { here: Route }): JSX.Element {
  const { view, problem } = usePolled<ConstraintsView>(`constraints${queryOf({ namespace })}`);
  return (
    <>
      <Heading
        title={namespace ? `Constraints in ${namespace}` : 'Constraints'}
        note="What can refuse, change or cut off a workload."
      >
        {namespace && <a href={linkTo({ view: 'constraints' })}>All namespaces</a>}
      </Heading>
      {!view ? (
        <section class="panel">
          <Empty title={problem ? 'The constraints cannot be read' : 'Loading…'} note={problem} />
        </section>
      ) : 'namespaces' in view ? (
        <Namespaces {...view} />
      ) : (
        <>
          <Denials {...view} />
          <Applying {...view} />
        </>
      )}
    </>
  );
}
