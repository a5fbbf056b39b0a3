import type { Chart, ChartState, ChartTransition } from './chart.ts';

const unlessEmpty = <T>(items: T[]): T[] | undefined => (items.length > 0 ? items : undefined);

/** An XState machine configuration that survives `JSON.stringify`, which is what Stately's visualizer imports. */
export function toStately({ id, purpose, root, transitions }: Chart): object {
  function configOf(state: ChartState): object {
    const leaving = (on: ChartTransition['on']): ChartTransition[] =>
      transitions.filter((each) => each.source === state.path && each.on === on);
    const branches = (on: ChartTransition['on'], name = ''): object[] | undefined =>
      unlessEmpty(
        leaving(on)
          .filter((each) => each.name === name)
          .map(({ target, guard, actions }) => ({
            target: target && `#${id}.${target}`,
            guard,
            actions: unlessEmpty(actions),
          })),
      );
    const keyed = (entries: [string, unknown][]): object | undefined =>
      unlessEmpty(entries) && Object.fromEntries(entries);
    const byName = (on: 'event' | 'delay'): object | undefined =>
      keyed(leaving(on).map(({ name }) => [name, branches(on, name)]));
    return {
      description: state === root ? purpose : state.description,
      type: state.final ? 'final' : undefined,
      initial: state.children.find(({ path }) => path === state.initial)?.key,
      entry: unlessEmpty(state.entry),
      exit: unlessEmpty(state.exit),
      invoke: state.invokes && {
        src: state.invokes,
        onDone: branches('effectDone'),
        onError: branches('effectFailed'),
      },
      on: byName('event'),
      after: byName('delay'),
      always: branches('always'),
      onDone: branches('childrenDone'),
      states: keyed(state.children.map((child) => [child.key, configOf(child)])),
    };
  }
  return { id, ...configOf(root) };
}
