import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { generating, Scene } from '../scene.test-support.ts';

const NAMES = Array.from({ length: 40 }, (_, i) => `copy-${i}`);

test("a trigger's outputs are read sixteen at a time, and written in the rule's order", async () => {
  const scene = new Scene([generating({ cloneList: { namespace: 'shared', kinds: ['v1/ConfigMap'] } })]);
  const { cluster } = scene;
  for (const name of NAMES) cluster.put(`ConfigMap shared/${name}`);
  const get = cluster.get.bind(cluster);
  let [open, most] = [0, 0];
  cluster.get = async (ref) => {
    if (ref.kind === 'ConfigMap') most = Math.max(most, ++open);
    await nextTurn();
    if (ref.kind === 'ConfigMap') open--;
    return get(ref);
  };
  expect([await scene.sync({ rules: ['rule'] }), most]).toEqual([
    NAMES.map((name) => `create ConfigMap team/${name}`),
    16,
  ]);
  most = 0;
  expect([await scene.sync(), most]).toEqual([[], 16]);
});
