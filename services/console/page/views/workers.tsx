import type { JSX } from 'preact';
import type { ClusterView, Frame } from '../../src/protocol.ts';
import { ago, count, plural, sum, timeOfDay } from '../format.ts';
import { Empty, Heading, Panel } from '../parts/panel.tsx';

type Shard = ClusterView['shards'][number] & { index: number };

const LANE_TONES = { live: 'Processing', bulk: 'Pending', retry: 'Failed' };
const totalOf = ({ backlog }: Shard): number => sum(Object.values(backlog));

function Holder({ name, shards, most }: { name: string; shards: Shard[]; most: number }): JSX.Element {
  return (
    <Panel title={name} note={`${plural(shards.length, 'shard')} · ${plural(sum(shards.map(totalOf)), 'message')}`}>
      <ul class="shards">
        {shards.map((shard) => (
          <li
            data-empty={totalOf(shard) === 0}
            data-unheld={!shard.holder}
            title={Object.entries(shard.backlog)
              .map(([lane, held]) => `${count(held)} ${lane}`)
              .join(', ')}
          >
            <small>Shard {shard.index}</small>
            <b>{count(totalOf(shard))}</b>
            <span class="meter">
              {Object.entries(LANE_TONES).map(([lane, tone]) => (
                <i data-tone={tone} style={{ width: `${((shard.backlog[lane] ?? 0) / most) * 100}%` }} />
              ))}
            </span>
          </li>
        ))}
      </ul>
    </Panel>
  );
}

function Ticks({ cluster: { ticks, leader }, frame }: { cluster: ClusterView; frame: Frame }): JSX.Element {
  return (
    <Panel title="Ticks" note={leader ? `Reconciler ${leader}` : 'No reconciler leads'}>
      {ticks.length === 0 && (
        <Empty
          title="No tick yet"
          note={`None since the console began to listen, at ${timeOfDay(frame.listeningSince)}.`}
        />
      )}
      <ol class="ticks">
        {ticks.map(({ tick, at, policies }) => (
          <li>
            <b>Tick {count(tick)}</b>
            <span>queued {plural(policies, 'policy', 'policies')}</span>
            <time title={timeOfDay(at)}>{ago(at, frame.now)}</time>
          </li>
        ))}
      </ol>
    </Panel>
  );
}

export function Workers({ frame }: { frame: Frame }): JSX.Element {
  const { cluster } = frame;
  const shards = cluster?.shards.map((shard, index) => ({ ...shard, index })) ?? [];
  const heldBy = (worker?: string): Shard[] => shards.filter(({ holder }) => holder === worker);
  const most = Math.max(10, ...shards.map(totalOf));
  return (
    <>
      <Heading title="Workers" note="Who holds which shard of the stream, and the backlog of each.">
        <p class="legend">
          {Object.entries(LANE_TONES).map(([lane, tone]) => (
            <span class="status" data-tone={tone}>
              {lane} {cluster && count(sum(shards.map(({ backlog }) => backlog[lane] ?? 0)))}
            </span>
          ))}
        </p>
      </Heading>
      {cluster ? (
        <>
          {heldBy().length > 0 && <Holder name="Held by no worker" shards={heldBy()} most={most} />}
          {cluster.workers.map((worker) => (
            <Holder key={worker} name={worker} shards={heldBy(worker)} most={most} />
          ))}
          <Ticks cluster={cluster} frame={frame} />
        </>
      ) : (
        <section class="panel">
          <Empty
            title="Workers and ticks serve the whole cluster"
            note="To see them, you need to list updaterequests.kyverno.io in all namespaces."
          />
        </section>
      )}
    </>
  );
}
