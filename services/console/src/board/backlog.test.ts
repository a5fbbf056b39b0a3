import type { Lane, StreamState } from '@reeve/requests';
import { expect, test } from 'vitest';
import { MAX_LISTED_MESSAGES } from '../protocol.ts';
import { Backlog } from './backlog.ts';

const FAILING = 'kpol/copy.ConfigMap/shop/failing';
const WAITING = 'kpol/copy.ConfigMap/shop/waiting';

test.for([
  { bulk: MAX_LISTED_MESSAGES - 1, abridged: false, keys: [FAILING, WAITING] },
  { bulk: MAX_LISTED_MESSAGES, abridged: true, keys: [FAILING] },
])('with one failing and $bulk waiting messages, abridged is $abridged', async ({ bulk, abridged, keys }) => {
  const retrying = { [`reeve.ur.0.retry.${FAILING}.sync`]: 1 };
  const totals = [{ live: 0, retry: 1, bulk }];
  const backlog = new Backlog({
    stream: () => Promise.resolve({ shards: 1, messages: bulk + 1 } as StreamState),
    backlog: () => Promise.resolve(totals),
    subjects: (lane?: Lane) =>
      Promise.resolve(lane === 'retry' ? retrying : { ...retrying, [`reeve.ur.0.bulk.${WAITING}.sync`]: bulk }),
  });
  await backlog.refresh();
  expect(backlog.listing.abridged).toBe(abridged);
  expect([...backlog.listing.requests.keys()]).toEqual(keys);
  expect(backlog.shards).toEqual(totals);
});
