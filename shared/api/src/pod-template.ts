const TEMPLATE = ['spec', 'template'];
const ELSEWHERE = new Map([
  ['Pod', []],
  ['CronJob', ['spec', 'jobTemplate', ...TEMPLATE]],
]);

/** Where a kind that makes Pods keeps their `metadata` and `spec`. Any other kind gets the usual place, `spec.template`. */
export function podTemplatePath(kind: string): string[] {
  return [...(ELSEWHERE.get(kind) ?? TEMPLATE)];
}
