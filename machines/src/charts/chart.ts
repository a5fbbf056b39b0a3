import type { AnyStateMachine, AnyStateNode, AnyTransitionDefinition } from 'xstate';

export interface ChartState {
  /** The keys from the top, joined by dots: `Failed.parked`. The machine itself has the empty path. */
  path: string;
  key: string;
  description?: string;
  final: boolean;
  /** Workers announce a request's entry into it. */
  announced: boolean;
  entry: string[];
  exit: string[];
  /** The effect that runs while it is active. */
  invokes?: string;
  /** The path of the child that is entered first. */
  initial?: string;
  children: ChartState[];
}

export interface ChartTransition {
  source: string;
  /** Without one, only the actions run. */
  target?: string;
  on: 'event' | 'delay' | 'always' | 'effectDone' | 'effectFailed' | 'childrenDone';
  /** Of the event or the delay. */
  name: string;
  guard?: string;
  actions: string[];
  /** As a diagram shows it. */
  label: string;
}

/** A machine as plain data. Every diagram and export is made from this. */
export interface Chart {
  id: string;
  purpose: string;
  root: ChartState;
  transitions: ChartTransition[];
}

/** An inline action or guard has no name. */
function nameOf(implementation: unknown): string | undefined {
  if (typeof implementation === 'string') return implementation;
  return typeof implementation === 'object' ? (implementation as { type: string }).type : undefined;
}

const namesOf = (actions: readonly unknown[]): string[] => actions.flatMap((action) => nameOf(action) ?? []);
const pathOf = (node: AnyStateNode): string => node.path.join('.');

function causeOf(node: AnyStateNode, event: string): Pick<ChartTransition, 'on' | 'name' | 'label'> {
  const delay = node.after.find(({ eventType }) => eventType === event)?.delay;
  if (typeof delay === 'number') return { on: 'delay', name: String(delay), label: `after ${delay / 1000} s` };
  if (typeof delay === 'string') return { on: 'delay', name: delay, label: `after ${delay}` };
  if (event === '') return { on: 'always', name: '', label: '' };
  if (event.startsWith('xstate.done.actor')) return { on: 'effectDone', name: '', label: 'done' };
  if (event.startsWith('xstate.error.actor')) return { on: 'effectFailed', name: '', label: 'error' };
  if (event.startsWith('xstate.done.state')) return { on: 'childrenDone', name: '', label: 'done' };
  return { on: 'event', name: event, label: event };
}

function transitionsOf(node: AnyStateNode): ChartTransition[] {
  const byEvent: [string, AnyTransitionDefinition[]][] = [...node.transitions, ['', node.always ?? []]];
  const own = byEvent.flatMap(([event, candidates]) =>
    candidates.map(({ target, guard: test, actions }, index): ChartTransition => {
      const cause = causeOf(node, event);
      const guard = test === undefined ? undefined : (nameOf(test) ?? 'condition');
      const condition = guard ? `[${guard}]` : index > 0 ? '[else]' : '';
      return {
        ...cause,
        source: pathOf(node),
        target: target?.[0] && pathOf(target[0]),
        guard,
        actions: namesOf(actions),
        label: `${cause.label} ${condition}`.trim(),
      };
    }),
  );
  return [...own, ...Object.values(node.states).flatMap(transitionsOf)];
}

function stateOf(node: AnyStateNode): ChartState {
  const entry = namesOf(node.entry);
  const children = Object.values(node.states).map(stateOf);
  return {
    path: pathOf(node),
    key: node.key,
    description: node.description,
    final: node.type === 'final',
    announced: entry.includes('announce'),
    entry,
    exit: namesOf(node.exit),
    invokes: nameOf(node.invoke[0]?.src),
    initial: children.find(({ key }) => key === node.config.initial)?.path,
    children,
  };
}

export function chartOf(machine: AnyStateMachine, purpose: string): Chart {
  return { id: machine.id, purpose, root: stateOf(machine.root), transitions: transitionsOf(machine.root) };
}

/** The state and all that it contains, parents first. */
export function statesIn(state: ChartState): ChartState[] {
  return [state, ...state.children.flatMap(statesIn)];
}
