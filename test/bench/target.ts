import { openCluster, type KubeClient } from '@reeve/kube';
import { readStackFile, type StackFile } from '@reeve/local-stack';
import { Stack } from '../harness/stack.ts';

/** A policy controller on a control plane of its own, known only by its stack.json. */
export interface Target {
  file: StackFile;
  kube: KubeClient;
}

/** Runs `measure` on the running peer whose stack.json is named, or else on a new `reeve dev` with its defaults. */
export async function onTarget<T>(peer: string | undefined, measure: (target: Target) => Promise<T>): Promise<T> {
  if (peer === undefined) {
    const stack = await Stack.start();
    return measure(stack).finally(() => stack.stop());
  }
  const file = await readStackFile(peer);
  const { kube, close } = openCluster(file);
  return measure({ file, kube }).finally(close);
}
