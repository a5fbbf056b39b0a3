import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { onTestFinished } from 'vitest';
import { readTests, runTest, type Row } from '../src/index.ts';

/** Text and bytes are written as they are, a list as that many documents, and anything else as one. */
export type Files = Record<string, unknown>;

/** A folder that goes when the test ends. */
export function folderOf(files: Files): string {
  const folder = mkdtempSync(path.join(tmpdir(), 'reeve-offline-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    const isRaw = typeof content === 'string' || content instanceof Uint8Array;
    const documents = [content].flat().map((document) => JSON.stringify(document));
    mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    writeFileSync(path.join(folder, name), isRaw ? content : documents.join('\n---\n'));
  }
  return folder;
}

export const object = (kind: string, name: string, rest: object = {}, metadata: object = {}) => ({
  apiVersion: 'v1',
  kind,
  metadata: { name, ...metadata },
  ...rest,
});

export const settings = (name: string, data: object = {}, metadata: object = {}) =>
  object('ConfigMap', name, { data }, metadata);

/** The ClusterPolicy `p`, whose one rule `r` matches ConfigMaps unless it says otherwise. */
export const classic = (rule: object, spec: object = {}) => ({
  apiVersion: 'kyverno.io/v1',
  kind: 'ClusterPolicy',
  metadata: { name: 'p' },
  spec: { ...spec, rules: [{ name: 'r', match: { any: [{ resources: { kinds: ['ConfigMap'] } }] }, ...rule }] },
});

export const denyWhen = (key: string, value: unknown) => ({
  validate: { deny: { conditions: { all: [{ key, operator: 'Equals', value }] } } },
});

/** A policy named `p` on ConfigMaps, of one of the kinds that are written in CEL. */
export const cel = (kind: string, spec: object) => ({
  apiVersion: kind.endsWith('AdmissionPolicy') ? 'admissionregistration.k8s.io/v1' : 'policies.kyverno.io/v1',
  kind,
  metadata: { name: 'p' },
  spec: {
    matchConstraints: {
      resourceRules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['*'], resources: ['configmaps'] }],
    },
    ...spec,
  },
});

export const HEADER = { apiVersion: 'cli.kyverno.io/v1alpha1', kind: 'Test' };

/** Runs a test of policy.yaml and resources.yaml. Each result is about rule `r` of `p`, unless it says otherwise. */
export async function tested(files: Files, { results, ...test }: { results: object[] } & Files, strict = false) {
  const document = {
    ...HEADER,
    policies: ['policy.yaml'],
    resources: 'resources.yaml' in files ? ['resources.yaml'] : [],
    ...test,
    results: results.map((result) => ({ policy: 'p', rule: 'r', ...result })),
  };
  const folder = folderOf({ ...files, 'kyverno-test.yaml': document });
  const warnings: string[] = [];
  const warn = (message: string) => void warnings.push(message.replaceAll(`${folder}/`, ''));
  const rows: Row[] = [];
  for (const each of readTests(path.join(folder, 'kyverno-test.yaml'), warn)) {
    rows.push(...(await runTest(each, { strict, warn })));
  }
  return { rows, warnings, reasons: rows.map(({ reason, passed }) => (passed ? reason : `FAILED ${reason}`)) };
}
