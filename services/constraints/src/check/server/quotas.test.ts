import { expect, test } from 'vitest';
import { QuotaLedger } from './quotas.ts';

const cpu = (amount, more) => ({ resources: { requests: { cpu: amount } }, ...more });
const pods = (count, spec) => ({
  object: { apiVersion: 'v1', kind: 'Pod', metadata: {}, spec },
  served: { group: '', plural: 'pods' },
  count,
});
const weigh = (demands, spec, used = '0') =>
  new QuotaLedger().weigh(
    [{ metadata: { name: 'q' }, spec: { hard: { cpu: '2' }, ...spec }, status: { used: { cpu: used } } }],
    demands,
  );

test('an init container counts beside the sidecars that start before it, and not beside the containers', () => {
  const initContainers = [
    cpu('100m', { restartPolicy: 'Always' }),
    cpu('700m'),
    cpu('50m', { restartPolicy: 'Always' }),
  ];
  expect(weigh([pods(2, { containers: [cpu('200m'), cpu('300m')], initContainers })]).headroom).toMatchObject([
    { requested: '1600m', fits: true },
  ]);
});

test('the Pods that are replaced give their share back, even of a quota that is overdrawn', () => {
  const one = { containers: [cpu('1')] };
  expect(weigh([pods(3, one), pods(-2, one)], {}, '2').headroom).toMatchObject([
    { requested: '1', remaining: '-1', fits: false },
  ]);
  expect(weigh([pods(3, one), pods(-4, one)], {}, '4').findings).toEqual([]);
});

test.each([
  [{ scopes: ['NotTerminating'] }, {}, 1],
  [{ scopes: ['Terminating'] }, {}, 0],
  [{ scopes: ['Terminating', 'NotBestEffort'] }, { activeDeadlineSeconds: 5 }, 1],
  [{ scopes: ['BestEffort'] }, {}, 0],
  [
    { scopeSelector: { matchExpressions: [{ scopeName: 'PriorityClass', operator: 'In', values: ['high'] }] } },
    { priorityClassName: 'high' },
    1,
  ],
  [{ scopeSelector: { matchExpressions: [{ scopeName: 'PriorityClass', operator: 'In', values: ['high'] }] } }, {}, 0],
])('a quota with %j and a Pod with %j', (scope, spec, refusals) => {
  expect(weigh([pods(1, { containers: [cpu('3')], ...spec })], scope).findings).toHaveLength(refusals);
});
