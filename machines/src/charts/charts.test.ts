import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { createMachine } from 'xstate';
import * as machines from '../index.ts';
import { charts } from './catalogue.ts';
import { chartOf } from './chart.ts';
import { toMarkdown } from './markdown.ts';
import { toMermaid } from './mermaid.ts';
import { outlineOf } from './outline.ts';
import { toStately } from './stately.ts';

test('every machine has a chart', () => {
  const ids = Object.entries(machines).flatMap(([name, machine]) => (name.endsWith('Machine') ? machine.id : []));
  expect(
    charts()
      .map(({ id }) => id)
      .sort(),
  ).toEqual(ids.sort());
});

test('docs/machines.md is what `reeve machines export -o markdown` prints', () => {
  expect(readFileSync(new URL('../../../docs/machines.md', import.meta.url), 'utf8')).toBe(`${toMarkdown(charts())}\n`);
});

describe.each(charts())('$id', (chart) => {
  test('XState reads its JSON back as the same machine', () => {
    const config = JSON.parse(JSON.stringify(toStately(chart)));
    const again = chartOf(createMachine(config), chart.purpose);
    expect(again.transitions).toEqual(chart.transitions);
    expect(again.root).toEqual({ ...chart.root, description: chart.purpose });
  });
});

test('Mermaid shows nesting, guards, delays, final states and what any state can do', () => {
  const door = createMachine({
    id: 'Door',
    initial: 'Shut',
    on: { BROKEN: '.Gone', KNOCKED: { actions: 'listen' } },
    states: {
      Shut: { on: { PUSHED: [{ guard: 'isFree', target: 'Open' }, { target: 'Shut' }] } },
      Open: { initial: 'wide', states: { wide: { after: { 1500: '#Door.Shut' } } } },
      Gone: { type: 'final' },
    },
  });
  expect(
    toMermaid(chartOf(door, ''))
      .split('\n')
      .slice(4)
      .map((line) => line.trim()),
  ).toEqual([
    'state "Shut" as Shut',
    'state "Open" as Open {',
    'state "wide" as Open_wide',
    '[*] --> Open_wide',
    '}',
    'state "Gone" as Gone',
    'Gone --> [*]',
    '[*] --> Shut',
    'state "any state" as any_state',
    'any_state --> Gone: BROKEN',
    'Shut --> Open: PUSHED [isFree]',
    'Shut --> Shut: PUSHED [else]',
    'Open_wide --> Shut: after 1.5 s',
  ]);
});

test("the UpdateRequest's outline has the four main states, and passes over the routing between them", () => {
  const { states, initial, moves } = outlineOf(charts()[0]);
  expect(states.map(({ state, announced }) => [state.key, ...announced.map(({ key }) => key)])).toEqual([
    ['Pending', 'confirming', 'awaitingPolicy', 'queued', 'held'],
    ['Processing'],
    ['Completed'],
    ['Failed', 'backoff', 'parked'],
  ]);
  expect(initial).toBe('Pending');
  expect(moves).toContainEqual({ source: 'Completed', target: 'Pending' });
  expect(moves).not.toContainEqual({ source: 'Failed', target: 'Completed' });
});
