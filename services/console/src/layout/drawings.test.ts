import { charts, statesIn } from '@reeve/machines';
import { expect, test } from 'vitest';
import { drawMachines } from './drawings.ts';

const { machines } = await drawMachines();

const touches = (box, { x, y }) =>
  x > box.x - 1 && x < box.x + box.width + 1 && y > box.y - 1 && y < box.y + box.height + 1;
const overlap = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

test.each(charts())('$id is drawn whole, with arrows that join their states and nothing on top of another', (chart) => {
  const { shapes, arrows } = machines.find(({ id }) => id === chart.id).drawing;
  const shape = (path) => shapes.find((each) => each.path === (path || '*'));
  expect(statesIn(chart.root).filter(({ path }) => path && !shape(path))).toEqual([]);
  for (const { source, target, label } of chart.transitions.filter(({ target }) => target)) {
    const arrow = arrows.find((each) => each.source === (source || '*') && each.target === target);
    expect(
      [touches(shape(source), arrow.points[0]), touches(shape(target), arrow.points.at(-1))],
      `${source} to ${target}`,
    ).toEqual([true, true]);
    if (label) expect(arrow.label.lines).toContain(label);
  }
  const boxes = [...shapes.filter(({ kind }) => kind !== 'compound'), ...arrows.flatMap(({ label }) => label ?? [])];
  expect(boxes.filter((a) => boxes.some((b) => a !== b && overlap(a, b)))).toEqual([]);
});
