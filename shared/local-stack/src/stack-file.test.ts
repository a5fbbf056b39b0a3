import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { readStackFile } from './stack-file.ts';

const minimal = {
  kubeconfig: '/state/kubeconfig',
  apiServer: { url: 'https://127.0.0.1:6443', caFile: '/state/ca.crt', token: 'secret' },
  processes: [{ name: 'admission', pid: 7, http: 'http://127.0.0.1:8080', webhook: 'https://127.0.0.1:9443' }],
};

function read(text) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'reeve-'));
  onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  fs.writeFileSync(path.join(folder, 'stack.json'), text);
  return readStackFile(path.join(folder, 'stack.json'));
}

test('nats and console are optional', async () => {
  expect(await read(JSON.stringify(minimal))).toEqual(minimal);
});

test('a bad field is named, with its file', async () => {
  const text = JSON.stringify({ ...minimal, processes: [{ name: 'etcd', pid: -1 }] });
  await expect(read(text)).rejects.toThrow(/stack\.json is not a stack file[^]*processes\[0\]\.pid/);
});

test('broken JSON is reported without quoting it', async () => {
  await expect(read('{"token": secret}')).rejects.toThrow(/stack\.json is not a stack file\.\nIt is not valid JSON\.$/);
});
