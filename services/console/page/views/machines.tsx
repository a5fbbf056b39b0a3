import type { JSX } from 'preact';
import type { Frame } from '../../src/protocol.ts';
import { machines } from '../drawings.ts';
import { Heading, Panel } from '../parts/panel.tsx';
import { Statechart } from '../parts/statechart.tsx';
import { linkTo, type Route } from '../route.ts';

export function Machines({ frame, here }: { frame: Frame; here: Route }): JSX.Element {
  const machine = machines.find(({ id }) => id === here.machine) ?? machines[0];
  const described = machine?.drawing.shapes.filter(({ description }) => description) ?? [];
  return (
    <>
      <Heading title="Machines" note="Drawn from the definitions that Reeve runs." />
      <div class="filters">
        <nav class="tabs" aria-label="Machines">
          {machines.map(({ id }) => (
            <a href={linkTo({ view: 'machines', machine: id })} aria-current={id === machine?.id ? 'true' : undefined}>
              {id}
            </a>
          ))}
        </nav>
      </div>
      {machine && (
        <Panel title={machine.id} note={machine.purpose}>
          <Statechart
            key={machine.id}
            name={machine.id}
            drawing={machine.drawing}
            counts={machine.id === 'UpdateRequest' ? frame.counts : undefined}
          />
          {described.length > 0 && (
            <dl class="facts notes">
              {described.map(({ path, description }) => [
                <dt>
                  <code>{path}</code>
                </dt>,
                <dd>{description}</dd>,
              ])}
            </dl>
          )}
        </Panel>
      )}
    </>
  );
}
