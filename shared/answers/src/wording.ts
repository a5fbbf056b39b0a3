import type { AnsweredFinding } from './answers.ts';

/** Such as `ClusterPolicy require-team/team`. Empty when the API server itself is the cause. */
export function describeOrigin({ kind, policy, rule }: AnsweredFinding): string {
  return [[kind, policy].filter(Boolean).join(' '), rule].filter(Boolean).join('/');
}

export function describeFinding(finding: AnsweredFinding): string {
  const { message, path, ofPods } = finding;
  const place = [ofPods && 'in its Pods', path && `at ${path}`].filter(Boolean).join(', ');
  return [describeOrigin(finding), place ? `${message} (${place})` : message].filter(Boolean).join(': ');
}
