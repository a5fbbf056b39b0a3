import { expect, test } from 'vitest';
import { generated, generating, holding, matching, OUTPUT, Scene, TRIGGER } from './scene.test-support.ts';

const HELD = /^failed: .*a fight with another controller/;

function tamper({ cluster }) {
  cluster.edit(OUTPUT, (output) => {
    output.data = { size: 'large' };
    output.metadata.annotations.round = output.metadata.resourceVersion;
    output.metadata.managedFields = [
      { manager: 'tuner', time: '2030-01-01T00:00:01Z' },
      { manager: 'reeve', time: '2030-01-01T00:00:02Z' },
      { manager: 'kubectl', time: '2030-01-01T00:00:00Z' },
    ];
  });
}

/** A scene whose output has been written ten times, and has been undone again. */
async function fought(undo = tamper) {
  const scene = await generated();
  for (let write = 2; write <= 10; write++) {
    undo(scene);
    expect(await scene.sync()).toEqual([expect.stringMatching(/^(create|update) /)]);
  }
  undo(scene);
  return scene;
}

test('after ten writes, each waits twice as long as the one before, up to five minutes', async () => {
  const scene = await fought();
  const pauses = [];
  for (let round = 0; round < 10; round++) {
    const wroteAt = scene.now;
    expect(await scene.sync()).toEqual([expect.stringMatching(/keeps undoing .* by "tuner"/)]);
    pauses.push((scene.retryAt - wroteAt) / 1000);
    scene.now = scene.retryAt;
    expect(await scene.sync()).toEqual([`update ${OUTPUT}`]);
    tamper(scene);
  }
  expect(pauses).toEqual([2, 4, 8, 16, 32, 64, 128, 256, 300, 300]);
});

test('an output that is deleted again and again waits too, and stays on record', async () => {
  const scene = await fought(({ cluster }) => cluster.remove(OUTPUT));
  expect(await scene.sync()).toEqual([expect.stringMatching(/keeps deleting it/)]);
  scene.now = scene.retryAt;
  expect(await scene.sync()).toEqual([`create ${OUTPUT}`]);
});

test('new content is written at once', async () => {
  const scene = await fought();
  scene.setRules([generating(holding('new'))]);
  expect(await scene.sync()).toEqual([`update ${OUTPUT}`]);
});

test('a write that stands for a minute ends the fight', async () => {
  const scene = await fought();
  scene.now += 60_000;
  for (let round = 0; round < 2; round++) {
    expect(await scene.sync()).toEqual([`update ${OUTPUT}`]);
    tamper(scene);
  }
});

test('a trigger that changes often is no fight', async () => {
  const scene = await generated([generating(holding('{{ request.object.metadata.resourceVersion }}'))]);
  for (let round = 0; round < 15; round++) {
    scene.cluster.edit(TRIGGER, () => undefined);
    expect(await scene.sync()).toEqual([`update ${OUTPUT}`]);
  }
});

test('a patch that is undone again and again waits', async () => {
  const targets = [{ apiVersion: 'v1', kind: 'ConfigMap', namespace: 'team', name: 'out' }];
  const mutate = { targets, patchStrategicMerge: { data: { size: 'small' } } };
  const scene = new Scene([{ name: 'rule', match: matching(), mutate }]);
  const runs = [];
  for (let round = 0; round <= 10; round++) {
    scene.cluster.put(OUTPUT, { data: { size: `size ${round}` } });
    runs.push(...(await scene.admit()));
  }
  expect(runs).toEqual([...Array(10).fill(`mutate ${OUTPUT}`), expect.stringMatching(HELD)]);
});
