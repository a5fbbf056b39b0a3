import { execFile } from 'node:child_process';
import path from 'node:path';
import type { KubeObject } from '@reeve/api';
import { ensurePrograms } from '@reeve/local-stack';
import { parseYamlDocuments } from '@reeve/yaml';
import { ROOT } from '../stack.ts';

export const CHART = path.join(ROOT, 'deploy/chart');

export const programs = await ensurePrograms(
  ['etcd', 'kube-apiserver', 'kube-controller-manager', 'nats-server', 'kubectl', 'helm'],
  { env: process.env, onProgress() {} },
);

/** Resolves with the program's output, and rejects with its complaints. */
export function run(program: string, args: string[], input = ''): Promise<{ stdout: string; stderr: string }> {
  return new Promise((resolve, reject) => {
    const child = execFile(program, args, { maxBuffer: 2 ** 26 }, (error, stdout, stderr) =>
      error ? reject(new Error(`${error.message}${stdout}`)) : resolve({ stdout, stderr }),
    );
    child.stdin!.on('error', () => {}).end(input);
  });
}

export async function template(values: object = {}, namespace = 'reeve'): Promise<string> {
  const args = ['template', 'reeve', CHART, '--namespace', namespace, '--kube-version', '1.34', '--values', '-'];
  return (await run(programs.helm, args, JSON.stringify(values))).stdout;
}

export async function render(values?: object, namespace?: string): Promise<KubeObject[]> {
  return parseYamlDocuments(await template(values, namespace)) as KubeObject[];
}
