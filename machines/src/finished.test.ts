import { expect, test } from 'vitest';
import { createActor, createMachine } from 'xstate';
import { finished } from './finished.ts';

const crash = () => {
  throw new Error('crashed');
};
const machine = createMachine({
  initial: 'on',
  states: { on: { on: { END: 'off', CRASH: { actions: crash } } }, off: { type: 'final' } },
});

test.each([
  ['reaches a final state', (actor) => actor.send({ type: 'END' })],
  ['is stopped', (actor) => actor.stop()],
])('resolves for an actor that %s, whether asked before or after', async (_, end) => {
  const actor = createActor(machine).start();
  const before = finished(actor);
  end(actor);
  await expect(Promise.all([before, finished(actor)])).resolves.toHaveLength(2);
});

test('rejects for an actor that fails', async () => {
  const actor = createActor(machine).start();
  const ending = finished(actor);
  actor.send({ type: 'CRASH' });
  await expect(ending).rejects.toThrow('crashed');
});
