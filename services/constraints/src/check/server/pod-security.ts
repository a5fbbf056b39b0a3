import type { KubeObject } from '@reeve/api';
import { podSecurityFaults } from '@reeve/engine';
import type { Finding } from '../finding.ts';

const MODES = { enforce: 'deny', warn: 'warn', audit: 'audit' } as const;
const PREFIX = 'pod-security.kubernetes.io/';

/** What the Pod Security labels of its namespace say of a Pod. A label that cannot be read counts as the strictest. */
export function podSecurityFindings(pod: KubeObject, { metadata: { name = '', labels = {} } }: KubeObject): Finding[] {
  const said = new Set<string>();
  return Object.entries(MODES).flatMap(([mode, outcome]) => {
    const label = labels[PREFIX + mode];
    if (label === undefined || label === 'privileged') return [];
    const level = label === 'baseline' ? label : 'restricted';
    const version = /^v1\.\d+$/.exec(labels[`${PREFIX}${mode}-version`] ?? '')?.[0] ?? 'latest';
    const faults = podSecurityFaults(pod, { level, version }).filter(({ reason, path }) => !said.has(reason + path));
    for (const { reason, path } of faults) said.add(reason + path);
    return faults.map(({ reason, path }): Finding => ({
      outcome,
      origin: { group: '', kind: 'Namespace', name },
      rule: mode,
      summary: "It breaks the namespace's Pod Security level.",
      message: `violates PodSecurity "${level}:${version}": ${reason}`,
      path,
    }));
  });
}
