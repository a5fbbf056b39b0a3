import { expect, test } from 'vitest';
import { copyTo } from './copy.ts';

const headless = { clusterIP: 'None', clusterIPs: ['None'] };

test.each([
  [
    'Service',
    {
      clusterIP: '10.0.0.9',
      clusterIPs: ['10.0.0.9'],
      healthCheckNodePort: 30_001,
      ports: [{ port: 80, nodePort: 30_000 }],
    },
    { ports: [{ port: 80 }] },
  ],
  ['Service', headless, headless],
  ['PersistentVolumeClaim', { volumeName: 'disk', storageClassName: 'fast' }, { storageClassName: 'fast' }],
])('the copy of a %s leaves behind what was allocated to its source', (kind, spec, copied) => {
  const annotations = { 'pv.kubernetes.io/bind-completed': 'yes' };
  const source = { apiVersion: 'v1', kind, metadata: { namespace: 'a', name: 'n', annotations }, spec };
  expect(copyTo(source, { apiVersion: 'v1', kind, namespace: 'b', name: 'n' })).toEqual({
    ...source,
    metadata: { namespace: 'b', name: 'n' },
    spec: copied,
  });
});
