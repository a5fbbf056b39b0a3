import type { Labels } from '@reeve/constraints';
import type { Adapter } from './adapter.ts';
import { admissionTraits, STRENGTHS } from './strength.ts';

const PREFIX = 'pod-security.kubernetes.io/';
const MODES = [
  { mode: 'enforce', strength: STRENGTHS.deny, outcome: 'are refused' },
  { mode: 'warn', strength: STRENGTHS.warn, outcome: 'get a warning' },
  { mode: 'audit', strength: STRENGTHS.audit, outcome: 'are noted in the audit log' },
];
const PODS = [{ apiGroups: [''], resources: ['pods'] }];

export const hasPodSecurity = (labels: Labels): boolean =>
  MODES.some(({ mode }) => labels[PREFIX + mode] !== undefined);

/** One record for each mode that a Namespace's labels set. The API server's own defaults cannot be seen. */
export const podSecurity: Adapter = {
  name: 'podsecurity',
  claims: ['namespaces'],
  parse: ({ metadata: { name, labels = {} } }) =>
    MODES.flatMap(({ mode, strength, outcome }) => {
      const level = labels[PREFIX + mode];
      if (level === undefined || level === 'privileged') return [];
      const version = labels[`${PREFIX}${mode}-version`] ?? 'latest';
      return {
        name: `pod-security-${mode}`,
        namespace: name,
        part: mode,
        revision: `${level}:${version}`,
        ...admissionTraits('pod-security', strength),
        summary: `Pods that break the ${level} Pod Security Standard ${outcome}.`,
        remediationHint: `Set the Pod's securityContext to meet the ${level} standard: reeve check names the fields.`,
        resourceTargets: PODS,
        reach: { home: name },
        details: { mode, level, version },
      };
    }),
};
