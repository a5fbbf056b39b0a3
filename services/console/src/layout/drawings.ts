import { charts, outlineOf, statesIn, type Chart, type ChartState } from '@reeve/machines';
import { ARRIVAL, mainStateOf, WAITING } from '../protocol.ts';
import { arrange, type Figure, type Link } from './arrange.ts';
import { CARD, type Drawing, type Drawings } from './drawing.ts';

/** The page sets a chart in a fixed-width face, so text can be measured here. */
const CHARACTER_WIDTH = { title: 8, label: 6.7 };
const ANY_STATE = '*';

const start = (path: string): Figure => ({ path, kind: 'start', title: '', lines: [], width: 12, height: 12 });
const startOf = ({ path }: ChartState): string => `${path}:start`;
const widthOf = (lines: string[]): number => Math.max(0, ...lines.map(({ length }) => length)) * CHARACTER_WIDTH.label;

function figuresIn(parent: ChartState): Figure[] {
  if (parent.children.length === 0) return [];
  const figureOf = (state: ChartState): Figure => {
    const { path, key, description, announced } = state;
    const lines = state.invokes ? [`${state.invokes}()`] : [];
    const roomForCount = announced ? 56 : 0;
    return {
      path,
      description,
      announced,
      lines,
      title: key,
      kind: state.final ? 'final' : state.children.length > 0 ? 'compound' : 'state',
      width: Math.max(key.length * CHARACTER_WIDTH.title + roomForCount, widthOf(lines)) + 28,
      height: 34 + lines.length * 16,
      children: figuresIn(state),
    };
  };
  return [start(startOf(parent)), ...parent.children.map(figureOf)];
}

function drawChart({ root, transitions }: Chart): Promise<Drawing> {
  const links = new Map<string, Link>();
  // The layout follows links in the order given, so this puts states in the order in which they are defined.
  const place = (path?: string): number => statesIn(root).findIndex((state) => state.path === path);
  for (const { source, target, label } of transitions.toSorted((a, b) => place(a.target) - place(b.target))) {
    if (target === undefined) continue;
    const key = `${source} ${target}`;
    const lines = [...(links.get(key)?.label?.lines ?? []), label].filter(Boolean);
    links.set(key, {
      source: source || ANY_STATE,
      target,
      label: lines.length > 0 ? { lines, width: widthOf(lines) + 10 } : undefined,
    });
  }
  const starts = statesIn(root).flatMap((state) =>
    state.initial ? { source: startOf(state), target: state.initial } : [],
  );
  const figures = figuresIn(root);
  if ([...links.values()].some(({ source }) => source === ANY_STATE)) {
    figures.splice(1, 0, { path: ANY_STATE, kind: 'any', title: 'any state', lines: [], width: 100, height: 34 });
  }
  return arrange(
    figures,
    [...starts, ...links.values()],
    { 'elk.direction': 'DOWN' },
    {
      'elk.layered.cycleBreaking.strategy': 'DEPTH_FIRST',
      'elk.layered.nodePlacement.strategy': 'NETWORK_SIMPLEX',
      'elk.layered.spacing.nodeNodeBetweenLayers': '16',
      'elk.spacing.nodeNode': '24',
      'elk.spacing.edgeNode': '14',
      'elk.spacing.nodeSelfLoop': '20',
    },
  );
}

function drawOutline(chart: Chart, wide: boolean): Promise<Drawing> {
  const { states, initial, moves } = outlineOf(chart);
  const cards = states.map(({ state: { path, key }, announced }): Figure => {
    const lines = [...(mainStateOf(WAITING) === path ? [WAITING] : []), ...announced.map((each) => each.path)];
    const height = CARD.head + lines.length * CARD.line + (lines.length > 0 ? 14 : 0);
    return { path, kind: 'state', title: key, lines, width: wide ? 196 : 156, height };
  });
  const label = { lines: ['0'], width: 44 };
  const gap = wide ? '20' : '10';
  return arrange(
    [start(ARRIVAL), ...cards],
    [{ source: ARRIVAL, target: initial }, ...moves].map((move) => ({ ...move, label })),
    { 'elk.direction': wide ? 'RIGHT' : 'DOWN' },
    {
      'elk.layered.cycleBreaking.strategy': 'MODEL_ORDER',
      'elk.layered.considerModelOrder.strategy': 'PREFER_NODES',
      'elk.layered.nodePlacement.strategy': 'NETWORK_SIMPLEX',
      'elk.layered.spacing.nodeNodeBetweenLayers': gap,
      'elk.spacing.nodeNode': '20',
      'elk.spacing.edgeNode': '12',
      'elk.spacing.edgeEdge': '8',
    },
  );
}

/** Runs in the build, so that no browser has to load the layout engine. */
export async function drawMachines(): Promise<Drawings> {
  const all = charts();
  const request = all.find(({ id }) => id === 'UpdateRequest');
  if (!request) throw new Error('there is no UpdateRequest machine to outline');
  return {
    outline: { wide: await drawOutline(request, true), narrow: await drawOutline(request, false) },
    machines: await Promise.all(
      all.map(async (chart) => ({ id: chart.id, purpose: chart.purpose, drawing: await drawChart(chart) })),
    ),
  };
}
