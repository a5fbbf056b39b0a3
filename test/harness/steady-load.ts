import { hasStatus } from '@reeve/kube';
import type { JsonObject } from '@reeve/json';
import { messageOf } from '@reeve/runtime';
import { trigger } from './objects.ts';
import type { Stack } from './stack.ts';

const CLIENTS = 4;

/** An enforced rule that `trigger(policy, name, 'bad')` breaks. */
export const refuseBad: JsonObject = {
  validate: { failureAction: 'Enforce', message: 'no bad values', pattern: { data: { value: '!bad' } } },
};

/** Sends dry-run creations through the API server, every other one violating `refuseBad`, until it is stopped. */
export function startSteadyLoad({ kube }: Stack, policy: string) {
  const tally = { admitted: 0, refused: 0, wrong: [] as string[] };
  let running = true;

  async function send(value: string): Promise<void> {
    const path = `/api/v1/namespaces/${policy}/configmaps?dryRun=All`;
    try {
      await kube.send({ method: 'POST', path, body: trigger(policy, 'load', value) });
      if (value === 'bad') tally.wrong.push('a violating object was admitted');
      else tally.admitted++;
    } catch (error) {
      if (value === 'bad' && hasStatus(error, 400) && error.message.includes('no bad values')) tally.refused++;
      else tally.wrong.push(messageOf(error));
    }
  }

  const clients = Array.from({ length: CLIENTS }, async () => {
    while (running) for (const value of ['good', 'bad']) await send(value);
  });
  return {
    tally,
    async stop() {
      running = false;
      await Promise.all(clients);
      return tally;
    },
  };
}
