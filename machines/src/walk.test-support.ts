import { stateOf } from './simulation.test-support.ts';

const nodesOf = (node) => [node, ...Object.values(node.states).flatMap(nodesOf)];
const transitionsOf = (node) => [...(node.always ?? []), ...[...node.transitions.values()].flat()];

/** Each `provide` builds the state nodes anew, so a transition is known by its place. */
function nameOf(transition) {
  const { source, eventType } = transition;
  const rivals = eventType ? source.transitions.get(eventType) : source.always;
  return `${source.id}: ${eventType || 'always'} [${rivals.indexOf(transition)}]`;
}

/**
 * Explores a running actor breadth first: from every distinct situation, it makes every move that is possible there.
 * An actor cannot be copied, so each path is replayed on a new one.
 *
 * `start(inspect)` returns a world, whose actor reports to `inspect`:
 * - `moves()`: what can happen next, by name;
 * - `situation()`: what, besides the actor's state, tells two worlds apart;
 * - `check()`: throws when an invariant is broken. It runs after every move.
 *
 * Resolves with the states and transitions of `machine` that no path reached.
 */
export async function walk(machine, starts) {
  const missed = new Set(nodesOf(machine.root).flatMap((node) => [node.id, ...transitionsOf(node).map(nameOf)]));
  const inspect = ({ type, snapshot, _transitions: taken }) => {
    if (type !== '@xstate.microstep') return;
    for (const node of snapshot._nodes) missed.delete(node.id);
    for (const transition of taken) {
      missed.delete(transition.source.id);
      missed.delete(nameOf(transition));
    }
  };

  const seen = new Set();
  const paths = Object.keys(starts).map((name) => [name]);
  for (const path of paths) {
    const [start, ...moves] = path;
    try {
      const world = starts[start](inspect);
      for (const move of moves) await world.moves()[move]();
      const { status, error } = world.actor.getSnapshot();
      if (status === 'error') throw error;
      world.check();
      const situation = JSON.stringify([stateOf(world.actor), world.situation()]);
      if (status === 'active' && !seen.has(situation)) {
        seen.add(situation);
        for (const move of Object.keys(world.moves())) paths.push([...path, move]);
      }
    } catch (cause) {
      throw new Error(`${cause.message}, after: ${path.join(' > ')}`, { cause });
    }
  }
  return [...missed];
}

/** For each open call, a move for each of its `answers`, and one in which it fails unless it `neverFails`. */
export function callMoves(calls, answers, neverFails = []) {
  const moves = {};
  for (const { name, input } of calls.open) {
    const choices = answers[name]?.(input) ?? { done: undefined };
    for (const [label, value] of Object.entries(choices)) moves[`${name} ${label}`] = () => calls.answer(name, value);
    if (!neverFails.includes(name)) moves[`${name} fails`] = () => calls.fail(name);
  }
  return moves;
}

export function eventMoves(actor, types) {
  return Object.fromEntries(types.map((type) => [type, () => actor.send({ type })]));
}

export function timerMoves(clock) {
  return clock.timers.length > 0 ? { 'a timer fires': () => clock.advance(clock.timers[0]) } : {};
}
