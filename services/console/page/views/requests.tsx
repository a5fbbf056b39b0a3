import type { JSX } from 'preact';
import { MAIN_STATES, mainStateOf, MAX_SEARCH_LENGTH, PAGE_SIZE, type Frame } from '../../src/protocol.ts';
import { ago, count, due, pathOf, plural, substateName, sum } from '../format.ts';
import { Icon } from '../parts/icon.tsx';
import { Empty, Heading } from '../parts/panel.tsx';
import { RetryButton } from '../parts/retry-button.tsx';
import { StateBadge } from '../parts/state-badge.tsx';
import { goTo, linkTo, type Route } from '../route.ts';
import { RequestDetail } from './request-detail.tsx';

type Props = { frame: Frame; here: Route };

function Filters({ frame: { counts, policies }, here }: Props): JSX.Element {
  const change = (filter: Partial<Route>): Route => ({ ...here, page: undefined, ...filter });
  const { state = '', namespace } = here;
  const policy = policies.find(({ key }) => key === here.policy)?.policy;
  const chips: [text: string | undefined, without: Partial<Route>][] = [
    [here.policy && `policy ${policy ? pathOf(policy) : here.policy}`, { policy: undefined }],
    [namespace && `namespace ${namespace}`, { namespace: undefined }],
    [substateName(state), { state: mainStateOf(state) }],
  ];
  return (
    <div class="filters">
      <nav class="tabs" aria-label="States">
        {[undefined, ...MAIN_STATES].map((each) => (
          <a href={linkTo(change({ state: each }))} aria-current={each === mainStateOf(state) ? 'true' : undefined}>
            {each ?? 'All'}{' '}
            <small>{count(each ? counts[each] : sum(MAIN_STATES.map((main) => counts[main] ?? 0)))}</small>
          </a>
        ))}
      </nav>
      {chips.map(
        ([text, without]) =>
          text && (
            <a class="chip" href={linkTo(change(without))} title="Remove this filter">
              {text} <Icon name="close" />
            </a>
          ),
      )}
      <label class="search">
        <Icon name="search" />
        <input
          id="search"
          type="search"
          aria-label="Search requests"
          placeholder="Policy, trigger, error or id"
          maxLength={MAX_SEARCH_LENGTH}
          value={here.search ?? ''}
          onInput={(event) => goTo(change({ search: event.currentTarget.value }), { replace: true })}
        />
      </label>
    </div>
  );
}

function Row({ row, now, here }: { row: Frame['list']['rows'][number]; now: number; here: Route }): JSX.Element {
  const { id, state, trigger, policy, trouble, at, mayRetry } = row;
  return (
    <tr data-open={id === here.request}>
      <td class="subject">
        <a data-row href={linkTo({ ...here, request: id })}>
          {pathOf(trigger)}
        </a>
        <small>
          {trigger.kind} · {pathOf(policy)}
        </small>
      </td>
      <td class="state">
        <StateBadge state={state} />
      </td>
      <td class="cause">{trouble && <p class="clamped">{trouble.error}</p>}</td>
      <td class="when">
        {trouble ? plural(trouble.attempts, 'attempt') : at && ago(at, now)}
        {trouble && <small>next {due(trouble.nextAttempt, now)}</small>}
      </td>
      <td class="action">{mayRetry && <RetryButton ids={[id]} />}</td>
    </tr>
  );
}

function Pages({ frame: { list }, here }: Props): JSX.Element {
  const { page, total, rows } = list;
  const before = (page - 1) * PAGE_SIZE;
  const link = (to: number, exists: boolean): string | undefined =>
    exists ? linkTo({ ...here, page: to }) : undefined;
  return (
    <footer class="pages">
      <span>
        {count(before + 1)}–{count(before + rows.length)} of {count(total)}
      </span>
      <a href={link(page - 1, page > 1)}>Previous</a>
      <a href={link(page + 1, before + rows.length < total)}>Next</a>
    </footer>
  );
}

export function Requests({ frame, here, current }: Props & { current: boolean }): JSX.Element {
  const { rows } = frame.list;
  const retriable = rows.filter(({ mayRetry }) => mayRetry).map(({ id }) => id);
  const filtered = Boolean(here.state || here.policy || here.namespace || here.search);
  return (
    <>
      <Heading title="Requests" note="One for each policy and trigger, failures first.">
        {current && retriable.length > 1 && <RetryButton ids={retriable} label={`Retry these ${retriable.length}`} />}
      </Heading>
      <Filters frame={frame} here={here} />
      <section class="panel" aria-busy={!current}>
        {rows.length > 0 ? (
          <>
            <table class="requests">
              <thead>
                <tr>
                  <th class="subject">Trigger and policy</th>
                  <th class="state">State</th>
                  <th>Cause of failure</th>
                  <th class="when">When</th>
                  <th class="action" aria-label="Actions" />
                </tr>
              </thead>
              <tbody>
                {rows.map((row) => (
                  <Row key={row.id} row={row} now={frame.now} here={here} />
                ))}
              </tbody>
            </table>
            <Pages frame={frame} here={here} />
          </>
        ) : filtered ? (
          <Empty title="No request matches" note={<a href={linkTo({ view: 'requests' })}>Clear the filters</a>} />
        ) : (
          <Empty
            title="No requests"
            note={
              frame.cluster
                ? 'One appears when a generate or mutateExisting rule has work to do.'
                : 'There are none in the namespaces in which you may list updaterequests.kyverno.io.'
            }
          />
        )}
      </section>
      {here.request && <RequestDetail key={here.request} frame={frame} here={here} current={current} />}
    </>
  );
}
