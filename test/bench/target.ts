import { openCluster, type KubeClient } from '@reeve/kube';
import { readStackFile, type StackFile } from '@reeve/local-stack';
import { Stack } from '../harness/stack.ts';

/** A policy controller on a control plane of its own, known only by its stack.json. */
export interface Target {
  file: StackFile;
  kube: KubeClient;
}

/** Runs `measure` on a new `reeve dev`, which has its defaults but for `flags`. */
export async function onReeve<T>(measure: (stack: Stack) => Promise<T>, flags: string[] = []): Promise<T> {
  const stack = await Stack.start({ args: ['--empty', ...flags] });
  return measure(stack).finally(() => stack.stop());
}

export async function onPeer<T>(stackFile: string, measure: (peer: Target) => Promise<T>): Promise<T> {
  const file = await readStackFile(stackFile);
  const { kube, close } = openCluster(file);
  return measure({ file, kube }).finally(close);
}

/** A peer that still has another workload's policies would be slowed by them, and would slow Reeve. */
export async function requireUnused({ kube }: Target): Promise<void> {
  const policies = await kube.list({ apiVersion: 'kyverno.io/v1', kind: 'ClusterPolicy' });
  if (policies.length > 0) throw new Error('the peer has policies already: start a new one');
}
