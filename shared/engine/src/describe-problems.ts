import type { PolicyProblem } from './compiled-policy.ts';

/** On one line, each with its field's path. */
export function describeProblems(problems: readonly PolicyProblem[]): string {
  return problems.map(({ path, message }) => (path ? `${path}: ${message}` : message)).join('; ');
}
