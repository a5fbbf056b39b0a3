import type { Warn } from '../formats/format.ts';
import type { Test } from '../formats/test-file.ts';
import { InputError } from '../input-error.ts';
import { withRegistries, type Registries } from '../run/registries.ts';
import { checkExpectation } from './check-expectation.ts';
import { Judge } from './judge.ts';
import { observe, type Observation } from './observations.ts';
import type { Row } from './row.ts';
import { stageTest } from './stage-test.ts';

export interface TestOptions {
  /** Fails a row that passes with a doubt, and refuses a test that names a missing file. */
  strict: boolean;
  warn: Warn;
  registries?: Registries;
}

function refuse(message: string): never {
  throw new InputError(message);
}

/** Checks every expectation of a test. Throws an `InputError` when one of its files cannot be used. */
export async function runTest(test: Test, { strict, warn, registries }: TestOptions): Promise<Row[]> {
  if (test.results.length === 0) return [];
  const staged = stageTest(test, warn, strict ? refuse : warn);
  const stage = { ...staged, scene: { ...staged.scene, world: withRegistries(staged.scene.world, registries) } };
  for (const { reason } of stage.refused) warn(reason);
  const judge = new Judge(test, stage.kinds);
  const runs = new Map<string, Observation[]>();
  const rows: Row[] = [];
  for (const expected of test.results) {
    const observations = runs.get(expected.operation) ?? (await observe(stage, expected.operation || undefined));
    runs.set(expected.operation, observations);
    rows.push(...checkExpectation(expected, { stage, judge, observations }));
  }
  for (const doubt of new Set(rows.flatMap((row) => row.doubt ?? []))) warn(`${test.file}: ${doubt}`);
  return rows.map((row) => (strict && row.passed && row.doubt ? { ...row, passed: false, message: row.doubt } : row));
}
