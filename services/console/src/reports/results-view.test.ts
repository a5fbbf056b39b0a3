import { expect, test } from 'vitest';
import { Permissions } from '../access/permissions.ts';
import { censusTaker } from './census.ts';
import { resultsFor } from './results-view.ts';

const report = (namespace, ...results) => ({
  metadata: { namespace },
  results: results.map(([policy, result]) => ({ source: 'kyverno', policy, result })),
});
const REPORTS = {
  PolicyReport: [report('a', ['p', 'pass'], ['q', 'fail']), report('a', ['p', 'pass']), report('b', ['p', 'fail'])],
  ClusterPolicyReport: [report(undefined, ['r', 'error'])],
};
const census = censusTaker({
  async *pages({ kind }) {
    yield { items: REPORTS[kind] };
  },
});

async function seen(allowed, focus = {}) {
  const permissions = new Permissions({ allows: async (_, verb, scope) => allowed.includes(`${verb} ${scope}`) });
  const view = await resultsFor({ username: 'u', groups: [] }, await census(), permissions, focus);
  const brief = ({ rows }) =>
    rows.map(({ name, summary }) => `${name} ${summary.pass}/${summary.fail + summary.error}`);
  return [brief(view.policies), brief(view.namespaces)];
}

test('results are summed by policy and by namespace, the worst first', async () => {
  const everything = ['listReports ', 'listClusterReports '];
  expect(await seen(everything)).toEqual([
    ['p 2/1', 'q 0/1', 'r 0/1'],
    [' 0/1', 'a 2/1', 'b 0/1'],
  ]);
  expect(await seen(everything, { policy: 'p' })).toEqual([['p 2/1'], ['b 0/1', 'a 2/0']]);
});

test('no figure takes in a report that the user may not list', async () => {
  expect(await seen(['listReports b'])).toEqual([['p 0/1'], ['b 0/1']]);
  expect(await seen(['listReports b'], { namespace: 'a' })).toEqual([[], []]);
  expect((await seen(['listReports ']))[0]).toEqual(['p 2/1', 'q 0/1']);
  expect(await seen(['list ', 'update '])).toEqual([[], []]);
});
