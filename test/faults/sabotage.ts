import { openCluster } from '@reeve/kube';
import { STREAM } from '@reeve/requests';
import { pause } from '@reeve/runtime';
import { until } from '../harness/until.ts';
import { NAMESPACE } from './evidence.ts';
import type { Rig } from './rig.ts';
import { configMapsIn } from './user-client.ts';

const every = async (periodMs: number, signal: AbortSignal, act: () => Promise<unknown>): Promise<void> => {
  for (; !signal.aborted; await pause(periodMs, signal)) await act().catch(() => undefined);
};

/** Ways to break a promise on purpose, until the signal aborts. The checker must then fail the run. */
export const SABOTAGE: Record<string, (rig: Rig, signal: AbortSignal) => Promise<void>> = {
  /** The workers are paused meanwhile, or each request would be in their hands before it could be purged. */
  async 'drop-work'({ store, pids }, signal) {
    const workers = [...pids].filter(([name]) => name.startsWith('worker'));
    for (const [, pid] of workers) process.kill(pid, 'SIGSTOP');
    await every(500, signal, () => store.bus.session().manager.streams.purge(STREAM));
    for (const [, pid] of workers) process.kill(pid, 'SIGCONT');
  },

  /** A worker deletes outputs that are wanted. Reeve makes them again, so only the history shows it. */
  async 'delete-wanted'({ history, kubeconfigs }, signal) {
    const { kube, close } = openCluster({ kubeconfig: kubeconfigs.get('worker-0') });
    const lastMade = () => history.reeveWrites.findLast(({ name, status }) => name.endsWith('-out') && status === 201);
    await until('an output', lastMade);
    await every(3_000, signal, () =>
      kube.send({ method: 'DELETE', path: `${configMapsIn(NAMESPACE)}/${lastMade()!.name}` }),
    );
    close();
  },

  'skip-webhooks': ({ user }, signal) =>
    every(20, signal, () =>
      user.send('DELETE', '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations'),
    ),
};
