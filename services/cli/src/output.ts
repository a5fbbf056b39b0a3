import type { Json } from '@reeve/json';
import { formatYaml } from '@reeve/yaml';
import { printable, printableJson } from './printable.ts';

export function printLines(lines: string[]): void {
  if (lines.length > 0) console.log(lines.map(printable).join('\n'));
}

export function printData(value: object, format: 'json' | 'yaml'): void {
  if (format === 'json') return console.log(printableJson(value, 2));
  // YAML escapes controls by itself, but not the marks that reverse text.
  printLines(
    formatYaml(JSON.parse(JSON.stringify(value)) as Json)
      .trimEnd()
      .split('\n'),
  );
}

/** Columns as kubectl sets them, three spaces apart. */
export function tableLines(rows: string[][]): string[] {
  const widths: number[] = [];
  for (const row of rows) row.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, cell.length)));
  return rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join('   ')
      .trimEnd(),
  );
}

/** The largest unit of which there are at least two: `90s`, `5m`, `3h`, `12d`. */
export function roughly(ms: number): string {
  const seconds = Math.max(0, Math.round(ms / 1000));
  const [unit, size] = Object.entries({ d: 86_400, h: 3_600, m: 60 }).find(([, each]) => seconds >= 2 * each) ?? [
    's',
    1,
  ];
  return `${Math.floor(seconds / size)}${unit}`;
}

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;
