import { filesNamed, parseSelector, readTests, runTest, type Registries, type Row, type Test } from '@reeve/offline';
import { printLines } from '../output.ts';
import { BAD_INPUT, orBadInput, warn } from './bad-input.ts';
import { lazyRegistries } from './lazy-registries.ts';
import type { TestFlags } from './test-command.ts';
import { FORMATS, tableOf } from './test-formats.ts';

const shownOf = (rows: Row[], { failOnly }: TestFlags): Row[] => rows.filter(({ passed }) => !(failOnly && passed));

async function runAndPrint(test: Test, flags: TestFlags, registries: Registries): Promise<Row[]> {
  const rows = await runTest(test, { strict: flags.strict ?? false, warn, registries });
  const shown = shownOf(rows, flags);
  if (shown.length > 0 && !flags.outputFormat) {
    printLines([`Test ${test.name} (${test.file})`, ...tableOf(shown, flags.detailedResults ?? false), '']);
  }
  return rows;
}

function summaryOf(rows: Row[], { failOnly }: TestFlags): string {
  const failed = rows.filter(({ passed }) => !passed).length;
  if (failOnly) return `Test Summary: ${failed} out of ${rows.length} tests failed`;
  return `Test Summary: ${rows.length - failed} tests passed and ${failed} tests failed`;
}

/** A test that cannot be read does not keep the others from running. Returns the exit code. */
export function runTests(places: string[], flags: TestFlags): Promise<number> {
  return orBadInput(async () => {
    const select = parseSelector(flags.testCaseSelector);
    const files = [...new Set(places.flatMap((place) => filesNamed(flags.fileName, place)))];
    const registries = lazyRegistries(flags.registry ?? false);
    const rows: Row[] = [];
    let exitCode = 0;
    for (const file of files) {
      const runFile = async (): Promise<number> => {
        for (const test of readTests(file, warn)) {
          rows.push(
            ...(await runAndPrint(
              { ...test, results: test.results.flatMap((r) => select(r) ?? []) },
              flags,
              registries,
            )),
          );
        }
        return 0;
      };
      exitCode = Math.max(exitCode, await orBadInput(runFile));
    }
    const { outputFormat, detailedResults = false } = flags;
    if (outputFormat) console.log(FORMATS[outputFormat](shownOf(rows, flags), detailedResults));
    const summary = files.length === 0 ? 'No test yamls available' : summaryOf(rows, flags);
    // Standard output then holds the document alone.
    console[outputFormat ? 'error' : 'log'](summary);
    const isFailure = rows.some(({ passed }) => !passed) || (flags.requireTests && rows.length === 0);
    if (rows.some(({ passed, reason }) => !passed && reason === 'Invalid Policy')) return BAD_INPUT;
    return Math.max(exitCode, isFailure ? 1 : 0);
  });
}
