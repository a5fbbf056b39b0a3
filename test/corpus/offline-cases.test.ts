import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { isJsonObject, overlay } from '@reeve/json';
import { readTests, runTest, type Expectation, type Test } from '@reeve/offline';
import { formatYaml, parseYamlDocuments } from '@reeve/yaml';
import { afterAll, expect, test } from 'vitest';
import { readCases } from '../conformance/cases.ts';
import { CORPUS } from '../harness/corpus.ts';

const warn = () => undefined;
const tests = readCases(CORPUS, { suite: 'offline' }).flatMap((each) =>
  readTests(path.join(CORPUS, each.path, 'kyverno-test.yaml'), warn),
);
const scratch = mkdtempSync(path.join(tmpdir(), 'reeve-altered-'));
afterAll(() => rmSync(scratch, { recursive: true }));

const run = (each: Test, results = each.results, strict = false) => runTest({ ...each, results }, { strict, warn });
const flipped = (expected: Expectation): Expectation => ({
  ...expected,
  result: expected.result === 'pass' ? 'fail' : 'pass',
});

test('every flipped expectation is caught: by its result, or else as unchecked in strict mode', async () => {
  const missed: string[] = [];
  const tally = { byResult: 0, all: 0 };
  for (const each of tests) {
    for (const [index, expected] of each.results.entries()) {
      const rows = await run(each, [flipped(expected)]);
      tally.all++;
      if (rows.some(({ passed, reason }) => !passed && reason.startsWith('Want'))) tally.byResult++;
      else if (!rows.some(({ doubt }) => doubt)) missed.push(`${each.file}: results[${index}]`);
    }
  }
  expect(missed).toEqual([]);
  // The rest are about resources that the policy does not match.
  expect(tally.byResult / tally.all).toBeGreaterThan(0.9);
});

function alteredCopy(each: Test, file: string): string {
  const documents = parseYamlDocuments(readFileSync(path.join(path.dirname(each.file), file), 'utf8'));
  const altered = documents.filter(isJsonObject).map((object) => overlay(object, { metadata: { generation: 12345 } }));
  const copy = path.join(scratch, path.basename(file));
  writeFileSync(copy, altered.map(formatYaml).join('---\n'));
  return copy;
}

test('every altered expected resource of a passing rule is caught, or else is said to be unchecked', async () => {
  const missed: string[] = [];
  let caught = 0;
  for (const each of tests) {
    for (const [index, expected] of each.results.entries()) {
      const { patchedResources, generatedResources, result } = expected;
      if (result !== 'pass' || (!patchedResources && generatedResources.length === 0)) continue;
      const altered = {
        ...expected,
        patchedResources: patchedResources && alteredCopy(each, patchedResources),
        generatedResources: generatedResources.map((file) => alteredCopy(each, file)),
      };
      const rows = await run(each, [altered]);
      if (rows.some(({ passed, diff }) => !passed && diff?.includes('-  generation: 12345'))) caught++;
      else if (!rows.some(({ doubt }) => doubt)) missed.push(`${each.file}: results[${index}]`);
    }
  }
  expect(missed).toEqual([]);
  expect(caught).toBeGreaterThan(130);
});
