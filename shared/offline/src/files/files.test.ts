import { truncateSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { folderOf, settings } from '../../test/fixtures.ts';
import { filesNamed } from './find.ts';
import { readResources } from './objects.ts';
import { MAX_FILE_MIB } from './read.ts';

const TEXT = 'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n  city: Köln\n';
const EXPECTED = settings('a', { city: 'Köln' });
const read = (content: unknown) => readResources([path.join(folderOf({ 'in.yaml': content }), 'in.yaml')]);

test.each([
  ['CRLF', TEXT.replaceAll('\n', '\r\n')],
  ['a UTF-8 byte order mark', `\uFEFF${TEXT}`],
  ['UTF-16 LE', Buffer.from(`\uFEFF${TEXT}`, 'utf16le')],
  ['UTF-16 BE', Buffer.from(`\uFEFF${TEXT}`, 'utf16le').swap16()],
  ['empty documents', `---\n# nothing\n---\n${TEXT}---\n`],
  ['JSON with tabs', JSON.stringify(EXPECTED, null, '\t')],
  ['a List', { apiVersion: 'v1', kind: 'List', items: [EXPECTED] }],
  ['a typed list', { apiVersion: 'v1', kind: 'ConfigMapList', items: [{ ...EXPECTED, kind: undefined }] }],
  ['an anchor', TEXT.replace('city: Köln', '<<: &shared {city: Köln}')],
])('reads %s', (_, content) => {
  expect(read(content)).toEqual([EXPECTED]);
});

test('reads a map with no value as an empty one', () => {
  expect(read(TEXT.replace('  name: a', '  name: a\n  labels:'))[0]?.metadata.labels).toEqual({});
});

test.each([
  [`${TEXT}---\na: [1\nb: }`, /in\.yaml: line 9: /],
  [`${TEXT}---\nmetadata: {}`, /in\.yaml: document 2: apiVersion is not set/],
  [TEXT.replace('name: a', 'name: 7'), /metadata.name must be text/],
  ['just words', /not a Kubernetes object/],
  [`a: ${'['.repeat(100_000)}`, /in\.yaml: .*(nest|depth)/],
])('refuses bad input %#, and says where', (content, message) => {
  expect(() => read(content)).toThrow(message);
});

test('refuses a file past the size limit', () => {
  const file = path.join(folderOf({ 'big.yaml': '' }), 'big.yaml');
  truncateSync(file, MAX_FILE_MIB * 2 ** 20 + 1);
  expect(() => readResources([file])).toThrow(`big.yaml: larger than ${MAX_FILE_MIB} MiB`);
});

test("reads a folder's own manifests, but looks for tests in every folder below", () => {
  const folder = folderOf({ 'b.json': settings('b'), 'a.yml': TEXT, 'notes.txt': '[', '.deep/er/t.yaml': '[' });
  expect(readResources([folder]).map(({ metadata }) => metadata.name)).toEqual(['a', 'b']);
  expect(filesNamed('t.yaml', folder)).toEqual([path.join(folder, '.deep/er/t.yaml')]);
});
