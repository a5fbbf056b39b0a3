import { expect, test } from 'vitest';
import { constraint } from '../scene.test-support.ts';
import { evidenceOnWorkload } from './evidence.ts';

const event = (name, quota, minutesAgo, namespace = 'a') => ({
  metadata: { namespace: 'a' },
  message: `Error creating: pods "x" is forbidden: exceeded quota: ${quota}, requested: pods=1`,
  involvedObject: { apiVersion: 'apps/v1', kind: 'StatefulSet', namespace, name },
  lastTimestamp: new Date(Date.now() - minutesAgo * 60_000).toISOString(),
});

test("a workload's latest Event counts, and none that is another's or that the correlator would not believe", async () => {
  const pages = [
    [event('db', 'old', 30), event('db', 'new', 5)],
    [event('web', 'old', 1), event('db', 'old', 1, 'b'), event('db/..', 'old', 1)],
  ];
  const kube = {
    pages: () => pages.map((items) => ({ items })),
    discovery: { resolve: async () => ({ namespaced: true }) },
    metadataOf: async () => ({ name: 'db' }),
  };
  const replica = { denials: { inNamespace: () => [] }, kube };
  const scene = { namespace: 'a', constraints: [constraint('a', 'old'), constraint('a', 'new')] };
  expect(await evidenceOnWorkload(replica, scene, 'db')).toMatchObject({
    basis: 'event',
    lead: expect.stringContaining('The StatefulSet db failed'),
    causes: [{ constraint: { name: 'new' } }],
  });
  expect(await evidenceOnWorkload(replica, scene, 'sts/db')).toMatchObject({ basis: 'event' });
  expect(await evidenceOnWorkload(replica, scene, 'deploy/db')).toBeUndefined();
});
