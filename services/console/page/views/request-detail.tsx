import type { ComponentChildren, JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Frame, RequestDetail as Detail, Step } from '../../src/protocol.ts';
import { ago, count, due, pathOf, plural, substateName, timeOfDay } from '../format.ts';
import { Icon } from '../parts/icon.tsx';
import { Empty } from '../parts/panel.tsx';
import { RetryButton } from '../parts/retry-button.tsx';
import { StateBadge, toneOf } from '../parts/state-badge.tsx';
import { linkTo, type Route } from '../route.ts';

function Entry({ step, known }: { step: Step; known?: string }): JSX.Element {
  const { at, state, cause, worker, outcome, attempts, error, writes = [] } = step;
  const notes = [substateName(state), error && `attempt ${attempts}`, outcome !== 'done' && outcome];
  return (
    <li data-tone={toneOf(state)} title={`${cause}, on ${worker}`}>
      <b>{state.split('.')[0]}</b> <span>{notes.filter(Boolean).join(', ')}</span>
      <time>
        {timeOfDay(at)}.{String(at % 1000).padStart(3, '0')}
      </time>
      {error !== known && error && <p class="error">{error}</p>}
      {writes.map(({ action, object }) => (
        <p>
          {action} {object.kind} {pathOf(object)}
        </p>
      ))}
    </li>
  );
}

function Facts({ detail, frame }: { detail: Detail; frame: Frame }): JSX.Element {
  const { id, logId, policy, trigger, trouble, at, shard, messages, timeline } = detail;
  const policyKey = frame.policies.find(
    (each) => each.policy.kind === policy.kind && pathOf(each.policy) === pathOf(policy),
  )?.key;
  const namespace = trigger.kind === 'Namespace' ? trigger.name : trigger.namespace;
  const facts: Record<string, ComponentChildren> = {
    Policy: <a href={linkTo({ view: 'requests', policy: policyKey })}>{`${policy.kind} ${pathOf(policy)}`}</a>,
    Namespace: namespace && <a href={linkTo({ view: 'requests', namespace })}>{namespace}</a>,
    Attempts: trouble && count(trouble.attempts),
    'Next retry': trouble && `${due(trouble.nextAttempt, frame.now)}, at ${timeOfDay(trouble.nextAttempt)}`,
    [detail.state.startsWith('Failed') ? 'First failed' : 'Last change']: at && ago(at, frame.now),
    'Caused by': timeline.at(-1)?.cause,
    Stream: Object.entries(messages)
      .map(([lane, held]) => `${plural(held, 'message')} on the ${lane} lane`)
      .join(', '),
    Shard: shard !== undefined && `${shard}, held by ${frame.cluster?.shards[shard]?.holder ?? 'no worker'}`,
    Id: <code>{id}</code>,
    'Id in logs': logId && <code>{logId}</code>,
  };
  return (
    <dl class="facts">{Object.entries(facts).map(([name, value]) => value && [<dt>{name}</dt>, <dd>{value}</dd>])}</dl>
  );
}

function Contents({ detail, frame }: { detail: Detail; frame: Frame }): JSX.Element {
  const { id, state, trigger, trouble, outputs, timeline, mayRetry } = detail;
  const steps = timeline.toReversed();
  return (
    <>
      <small>{trigger.kind}</small>
      <h2>{pathOf(trigger)}</h2>
      <div class="standing">
        <StateBadge state={state} />
        {mayRetry && <RetryButton ids={[id]} primary />}
        {trouble && !mayRetry && <small>You may not retry this request.</small>}
      </div>
      {trouble && <pre class="error">{trouble.error}</pre>}
      <Facts detail={detail} frame={frame} />
      <h3>Outputs</h3>
      <ul class="outputs">
        {outputs.map(({ rule, object }) => (
          <li>
            <b>
              {object.kind} {pathOf(object)}
            </b>
            {rule && <small>rule {rule}</small>}
          </li>
        ))}
      </ul>
      {outputs.length === 0 && (
        <p class="aside">
          None on record: nothing was written, a clone's source is missing, or the rule is not synchronised.
        </p>
      )}
      <h3>Timeline</h3>
      <ol class="timeline">
        {steps.map((step, index) => (
          <Entry step={step} known={steps.slice(0, index).findLast(({ error }) => error)?.error ?? trouble?.error} />
        ))}
      </ol>
      {steps.length === 0 && <p class="aside">The console has heard of no transition lately.</p>}
    </>
  );
}

/** Takes the keyboard's focus while it is open, and then gives it back. */
export function RequestDetail({ frame, here, current }: { frame: Frame; here: Route; current: boolean }): JSX.Element {
  const panel = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    const opener = document.activeElement;
    panel.current?.focus();
    return () => void (opener instanceof HTMLElement && opener.focus({ preventScroll: true }));
  }, []);
  const detail = frame.detail?.id === here.request ? frame.detail : undefined;
  return (
    <aside class="detail" aria-label="Request" tabIndex={-1} ref={panel}>
      <a class="plain close" href={linkTo({ ...here, request: undefined })} title="Close">
        <Icon name="close" />
      </a>
      {detail ? (
        <Contents detail={detail} frame={frame} />
      ) : current ? (
        <Empty title="No such request" note="It was dropped, it ended a while ago, or you may not see its namespace." />
      ) : (
        <p class="loading">Loading…</p>
      )}
    </aside>
  );
}
