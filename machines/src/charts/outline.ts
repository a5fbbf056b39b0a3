import { statesIn, type Chart, type ChartState } from './chart.ts';

/** A machine as it looks from its announcements, with the routing between them left out. */
export interface Outline {
  /** The top states in which an actor can rest and is announced, each with its announced children. */
  states: { state: ChartState; announced: ChartState[] }[];
  initial: string;
  moves: { source: string; target: string }[];
}

const topOf = (path: string): string => path.split('.')[0] ?? '';

export function outlineOf({ root, transitions }: Chart): Outline {
  const states = root.children
    .filter((state) => !state.final && statesIn(state).some(({ announced }) => announced))
    .map((state) => ({ state, announced: state.children.filter(({ announced }) => announced) }));
  const shown = states.map(({ state }) => state.path);

  function reachedFrom(top: string, passed: string[]): string[] {
    const targets = transitions.flatMap(({ source, target }) => (target && topOf(source) === top ? topOf(target) : []));
    return targets
      .filter((target) => !passed.includes(target))
      .flatMap((target) => (shown.includes(target) ? target : reachedFrom(target, [...passed, target])));
  }

  const first = reachedFrom(root.initial ?? '', []);
  return {
    states,
    initial: shown.find((path) => first.includes(path)) ?? '',
    moves: shown.flatMap((source) => [...new Set(reachedFrom(source, [source]))].map((target) => ({ source, target }))),
  };
}
