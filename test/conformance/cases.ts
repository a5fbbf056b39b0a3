import { readFileSync } from 'node:fs';
import path from 'node:path';

/** One line of cases.tsv. `path` is the case's folder, relative to the corpus. */
export interface Case {
  suite: string;
  language: string;
  path: string;
}

export interface CaseResult {
  case: Case;
  /** What went wrong, a line each. Empty when the case passes. */
  failures: string[];
}

export interface SuiteRun {
  /** The absolute path of the corpus. */
  corpus: string;
  cases: Case[];
  report(result: CaseResult): void;
}

export interface Selection {
  suite?: string;
  language?: string;
  /** A case is selected when its folder is one of these or lies below one. */
  paths?: string[];
}

export function readCases(corpus: string, { suite, language, paths = [] }: Selection = {}): Case[] {
  const lines = readFileSync(path.join(corpus, 'cases.tsv'), 'utf8').trim().split(/\r?\n/).slice(1);
  const folders = paths.flatMap((each) => [path.resolve(corpus, each), path.resolve(each)]);
  const isBelow = (folder: string, each: Case) => `${path.resolve(corpus, each.path)}/`.startsWith(`${folder}/`);
  return lines
    .map((line) => line.split('\t'))
    .map(([suite = '', language = '', path = '']) => ({ suite, language, path }))
    .filter((each) => (suite ?? each.suite) === each.suite && (language ?? each.language) === each.language)
    .filter((each) => folders.length === 0 || folders.some((folder) => isBelow(folder, each)));
}
