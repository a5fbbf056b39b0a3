import type { Row } from '@reeve/offline';
import { formatYaml } from '@reeve/yaml';
import { tableLines } from '../output.ts';
import { printable, printableJson } from '../printable.ts';
import type { TestFlags } from './test-command.ts';

const resultOf = ({ passed }: Row): string => (passed ? 'Pass' : 'Fail');
const detailOf = ({ message, diff }: Row): string => (diff ? `${message}\n${diff}` : message);

/** The keys are Kyverno's. */
function recordsOf(rows: Row[], detailed: boolean): Record<string, string | number>[] {
  return rows.map((row, i) => ({
    ID: i + 1,
    POLICY: row.policy,
    RULE: row.rule,
    RESOURCE: row.resource,
    RESULT: resultOf(row),
    REASON: row.reason,
    ...(detailed && { Message: detailOf(row) }),
  }));
}

function cellsOf(rows: Row[], detailed: boolean): string[][] {
  const header = ['ID', 'POLICY', 'RULE', 'RESOURCE', 'RESULT', 'REASON', ...(detailed ? ['MESSAGE'] : [])];
  const body = rows.map((row, i) => [
    `${i + 1}`,
    row.policy,
    row.rule,
    row.resource,
    resultOf(row),
    row.reason,
    row.message,
  ]);
  return [header, ...body.map((cells) => cells.slice(0, header.length).map(printable))];
}

/** The table, and below it why each failing row fails. */
export function tableOf(rows: Row[], detailed: boolean): string[] {
  const causes = rows.flatMap((row, i) => {
    if (row.passed) return [];
    return ['', `${i + 1}: ${row.reason}: ${row.message}`, ...(row.diff?.split('\n') ?? []).map((line) => `  ${line}`)];
  });
  return [...tableLines(cellsOf(rows, detailed)), ...causes];
}

function markdownOf(rows: Row[], detailed: boolean): string {
  const [header = [], ...body] = cellsOf(rows, detailed);
  const escaped = body.map((cells) => cells.map((cell) => cell.replace(/[\\|<>[\]*_`&]/g, '\\$&')));
  return [header, header.map(() => '---'), ...escaped].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

/** XML 1.0 has no way to write most control characters. */
const xml = (text: string): string =>
  text
    .split('\n')
    .map(printable)
    .join('\n')
    .replace(/[&<>"\n]/g, (char) => `&#${char.charCodeAt(0)};`);

const countsOf = (rows: Row[]): string =>
  `tests="${rows.length}" failures="${rows.filter(({ passed }) => !passed).length}"`;

function testCaseOf(row: Row, detailed: boolean): string {
  const inner = row.passed
    ? `<system-out>${xml(detailed ? `${row.reason}: ${row.message}` : row.reason)}</system-out>`
    : `<failure message="${xml(row.reason)}">${xml(detailOf(row))}</failure>`;
  return `    <testcase classname="${xml(row.rule || row.policy)}" name="${xml(row.resource)}">${inner}</testcase>`;
}

function junitOf(rows: Row[], detailed: boolean): string {
  const suites = [...new Set(rows.map(({ policy }) => policy))].flatMap((policy) => {
    const own = rows.filter((row) => row.policy === policy);
    const cases = own.map((row) => testCaseOf(row, detailed));
    return [`  <testsuite name="${xml(policy)}" ${countsOf(own)}>`, ...cases, '  </testsuite>'];
  });
  const declaration = '<?xml version="1.0" encoding="UTF-8"?>';
  return [declaration, `<testsuites ${countsOf(rows)}>`, ...suites, '</testsuites>'].join('\n');
}

/** Each gives one document for the whole run. */
export const FORMATS: Record<NonNullable<TestFlags['outputFormat']>, (rows: Row[], detailed: boolean) => string> = {
  json: (rows, detailed) => printableJson(recordsOf(rows, detailed), 2),
  yaml: (rows, detailed) => formatYaml(recordsOf(rows, detailed)).trimEnd(),
  markdown: markdownOf,
  junit: junitOf,
};
